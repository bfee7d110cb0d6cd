// One workload, opened: why it is as it is, its checks, pods and revisions.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { STAGES, outcomeLook, workloadLook } from "./looks.js";
import { badge, command, note, shortName, table } from "./parts.js";
import { changed, state } from "./state.js";
import { ago, dayAndHour } from "./words.js";

// Pods are not streamed. They are read again with each new status, and else this often.
const REFRESH_MS = 5000;
const ROLES = { current: "current", lastGood: "last good", rejected: "rejected", pinned: "pinned" };

export function openWorkload({ namespace, name }) {
  state.opened = { id: `${namespace}/${name}`, namespace, name, due: 0 };
  changed();
}

export function closeWorkload() {
  state.opened = null;
  changed();
}

export async function refreshWorkload() {
  const { opened } = state;
  if (!opened || opened.isAsking || document.hidden) return;
  const workload = state.workloads.get(opened.id);
  if (workload === opened.askedFor && Date.now() < opened.due) return;
  Object.assign(opened, { isAsking: true, askedFor: workload });
  const { reply, error } = await ask("workload", {
    namespace: opened.namespace,
    name: opened.name,
  });
  Object.assign(opened, { isAsking: false, due: Date.now() + REFRESH_MS, reply, error });
  changed();
}

export function drawer() {
  if (!state.opened) return null;
  const { id, namespace, name, reply, error } = state.opened;
  const workload = state.workloads.get(id);
  return [
    h(
      "header",
      h(
        "div",
        h("h2", { id: "workload-title" }, shortName({ name })),
        workload && h("p.muted", `${workload.kind} in ${namespace}, wave ${workload.wave}`),
      ),
      h("button.button", { "data-action": "closeWorkload", "aria-label": "Close" }, icon("close")),
    ),
    workload ? summary(workload) : h("p", "It is gone, or no longer guarded."),
    reply?.unnoticed && note("waiting", reply.unnoticed),
    workload?.checks.length > 0 && part("Checks", checks(workload.checks)),
    reply && [
      part("Pods", pods(reply)),
      reply.revisions.length > 0 && part("Revisions", revisions(reply.revisions)),
      reply.sources.length > 0 && part("Sources", sources(reply.sources)),
    ],
    workload && !reply && (error ? note("failed", error) : h("p.muted", "Reading its pods…")),
    workload && command(`foo status ${name}`, namespace),
  ];
}

const part = (title, content) =>
  h("section", { "data-key": title, "aria-label": title }, h("h3", title), content);

function summary(workload) {
  const look = workloadLook(workload);
  const { message, trial, nextWindow, bypassed } = workload;
  return h(
    "div.note",
    { "data-tone": look.tone },
    icon(look.shape),
    h(
      "div",
      h("strong", look.word),
      h("p", withCommand(message ?? "")),
      trial?.soakEnds && h("p", "The trial ends ", dayAndHour(trial.soakEnds), "."),
      nextWindow && h("p", "Its next window opens ", dayAndHour(nextWindow), "."),
      bypassed &&
        h(
          "p",
          "Some pods started without their snapshots, and are not protected until they are replaced.",
        ),
    ),
  );
}

/** The operator's messages end with the command to run. */
function withCommand(message) {
  const [words, typed] = message.split(/(?<=: )(?=kubectl )/);
  return [words, typed && h("code.own-line", message.slice(words.length))];
}

function checks(all) {
  const columns = {
    Check: (each) => each.name,
    "Last value": (each) => each.value ?? "–",
    Result: (each) => [badge(outcomeLook(each.outcome)), h("p.muted", each.message)],
  };
  return table("checks", all, columns, (each) => each.name);
}

function pods({ pods: all, forbidden }) {
  if (!all.length)
    return h(
      "p.muted",
      forbidden.includes("Pod") ? "You may not list pods here." : "It has none now.",
    );
  const columns = {
    Pod: (each) => h("code", each.name),
    State: (each) => [
      podBadge(each),
      h("p.muted", each.detail),
      each.bypassed && h("p.muted", "started without its snapshots"),
    ],
    Revision: (each) => each.revision ?? "–",
    Restarts: (each) => each.restarts,
    Started: (each) => ago(each.created),
  };
  return table("pods", all, columns, (each) => each.name);
}

function podBadge({ ready, phase, detail }) {
  if (phase === "Succeeded" || (ready && phase === "Running"))
    return badge(STAGES.Good, ready ? "Ready" : phase);
  return badge(
    detail || phase === "Failed" ? STAGES.Halted : STAGES.Waiting,
    phase === "Running" ? "Not ready" : phase,
  );
}

function revisions(all) {
  const columns = {
    Revision: (each) => [
      h("strong", each.revision),
      h("p.muted", each.roles.map((role) => ROLES[role]).join(", ")),
    ],
    Outcome: (each) => [badge(outcomeLook(each.outcome)), h("p", each.failure)],
    "Changed keys": (each) => each.changedKeys.map((key) => h("p", h("code", key))),
    When: (each) => ago(each.time),
  };
  return table("revisions", all.toReversed(), columns, (each) => each.revision);
}

function sources(all) {
  const columns = {
    Source: (each) => `${each.kind} ${each.name}`,
    State: (each) => [
      each.state,
      each.changedKeys.length > 0 && `: ${each.changedKeys.join(", ")}`,
    ],
  };
  return table("its sources", all, columns, (each) => `${each.kind}/${each.name}`);
}
