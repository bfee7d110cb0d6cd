// The view of what `kubectl foo inspect` knows: who uses which source, and what guards it.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { isFiltered, matches, nothingMatches } from "./filter.js";
import { badge, note, section, shortName, table } from "./parts.js";
import { changed, state } from "./state.js";
import { count, listed } from "./words.js";

// It lists every workload, so it is asked for only while it is in view.
const REFRESH_MS = 15_000;
const MOST_NAMED = 8;
const PROTECTIONS = {
  Unguarded: { tone: "held", shape: "failed", word: "Not guarded" },
  Pending: { tone: "waiting", shape: "waiting", word: "Not guarded yet" },
  Live: { tone: "waiting", shape: "info", word: "Live" },
  Guarded: { tone: "good", shape: "good", word: "Guarded" },
};

let due = 0;

export async function refreshInspection() {
  if (Date.now() < due || document.hidden) return;
  due = Infinity;
  state.inspection = await ask("inspection");
  due = Date.now() + REFRESH_MS;
  changed();
}

export function sourcesView() {
  const { reply, error } = state.inspection ?? {};
  const headline = h(
    "div.headline",
    h("h1", "Sources"),
    h("p", "Who uses which Secret or ConfigMap, and whether a bad change would be caught."),
  );
  if (!reply) return [headline, error ? note("failed", error) : h("p.muted", "Looking…")];
  const atRisk = reply.workloads.filter(
    (each) =>
      risksOf(each).length &&
      matches(
        each.namespace,
        each.name,
        each.sources.map((use) => use.source),
        risksOf(each),
      ),
  );
  const sources = reply.sources
    .map((each) => ({
      ...each,
      users: each.users.filter((user) =>
        matches(each.namespace, each.source, user.name, PROTECTIONS[user.protection].word),
      ),
    }))
    .filter((each) => each.users.length);
  return [
    headline,
    reply.forbidden.length > 0 &&
      note(
        "waiting",
        `You may not read ${listed(
          reply.forbidden.map((kind) => `${kind}s`),
          Infinity,
        )}, so this may be incomplete.`,
      ),
    facts(reply.workloads),
    sources.length > 0 && section("Who uses what", h("div.card", sourceTable(sources))),
    atRisk.length > 0 && section("Worth a look", h("div.card", riskTable(atRisk))),
    isFiltered() && !sources.length && !atRisk.length && nothingMatches("source"),
  ];
}

function facts(workloads) {
  const fact = (text, holds) =>
    h("li.card", h("strong", workloads.filter(holds).length), " ", text);
  return h(
    "ul.facts",
    fact("guarded", (each) => each.protection === "Guarded"),
    fact("not guarded", (each) => each.protection !== "Guarded"),
    fact("without a readiness probe", (each) => each.readinessProbe === false),
    fact("down during a trial", (each) => each.downDuringTrial),
  );
}

const namespaceColumn = () => !state.cluster.namespace && ((each) => each.namespace);

function sourceTable(sources) {
  const group = (users, [protection, look]) => {
    const names = users.filter((user) => user.protection === protection).map(shortName);
    return names.length > 0 && h("p.users", badge(look), " ", h("span", listed(names, MOST_NAMED)));
  };
  const columns = {
    Source: (each) => h("strong.whole", each.source),
    Namespace: namespaceColumn(),
    "Used by": (each) => Object.entries(PROTECTIONS).map((entry) => group(each.users, entry)),
  };
  return table("sources", sources, columns, (each) => `${each.namespace}/${each.source}`);
}

function riskTable(workloads) {
  const columns = {
    Workload: (each) => h("strong.whole", each.name),
    Namespace: namespaceColumn(),
    Why: (each) => risksOf(each).map((risk) => h("p.prose", risk)),
  };
  return table("risks", workloads, columns, (each) => `${each.namespace}/${each.name}`);
}

function risksOf({
  protection,
  cannotBeGuarded,
  whyPending,
  missing,
  guardingRestarts,
  readinessProbe,
  downDuringTrial,
}) {
  const restarts = guardingRestarts
    ? `restarts ${count(guardingRestarts, "pod")} once`
    : "restarts nothing";
  const outlook = missing.length
    ? `Not found: ${listed(missing, MOST_NAMED)}. Guarding waits for that.`
    : (whyPending ?? `Guarding it ${restarts}.`);
  const unguarded = cannotBeGuarded
    ? `Cannot be guarded: ${cannotBeGuarded}`
    : `${PROTECTIONS[protection].word}. ${outlook}`;
  return [
    protection !== "Guarded" && unguarded,
    readinessProbe === false && "No readiness probe, so a pod counts as ready as soon as it runs.",
    downDuringTrial && `Down during a trial: ${downDuringTrial}.`,
  ].filter(Boolean);
}
