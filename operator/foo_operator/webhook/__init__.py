"""Serves the admission webhooks, on every replica. It knows nothing of what they decide.

    API server ──TLS──▶ server ──▶ a Reviewer (`review`)
                          ▲
                 certificate and token
                          │
      Secret ◀──────── keeper ────────▶ MutatingWebhookConfiguration
    (`identity`)                            (`configuration`)

kopf's admission support does not serve here. It denies a request whose handler fails, and loads a
certificate once, from files, so it cannot renew one. The configuration that it manages has no
namespace selector, match condition or reinvocation, and any replica that stops empties it.

`keeper`, `identity` and `certificates` load `cryptography`: import them only if the webhook is on.
"""
