# `series` is promtool's notation, with one sample a minute. `firing` lists the alerts at a time.

- alert: FooOperatorNoLeader
  when: both replicas stand by, while another operator has a leader
  series:
    leader_election_master_status{job="foo-operator", namespace="ops", name="lease", instance="a"}: 1 0x10
    leader_election_master_status{job="foo-operator", namespace="ops", name="lease", instance="b"}: 0x11
    leader_election_master_status{job="other", namespace="ops", name="lease"}: 1x11
  firing: {2m: [], 4m: ['{namespace="ops", name="lease"}']}
- alert: FooOperatorNoLeader
  when: no replica is scraped
  series:
    leader_election_master_status{job="foo-operator", namespace="ops", name="lease"}: 1 1 stale
  firing: {1m: [], 5m: ['{job="foo-operator"}']}
- alert: FooOperatorNoLeader
  when: the standby takes over
  series:
    leader_election_master_status{job="foo-operator", namespace="ops", name="lease", instance="a"}: 1 0x10
    leader_election_master_status{job="foo-operator", namespace="ops", name="lease", instance="b"}: 0 0 1x9
  firing: {1m: [], 3m: [], 10m: []}

- alert: FooOperatorReconcileErrors
  when: errors go on
  series:
    controller_runtime_reconcile_errors_total{job="foo-operator", namespace="ops"}: 0+1x30
  firing: {10m: [], 20m: ['{namespace="ops"}']}
- alert: FooOperatorReconcileErrors
  when: one burst passes, and another operator's errors go on
  series:
    controller_runtime_reconcile_errors_total{job="foo-operator", namespace="ops"}: 0 200 500x30
    controller_runtime_reconcile_errors_total{job="other", namespace="ops"}: 0+1x30
  firing: {5m: [], 16m: [], 30m: []}

- alert: FooOperatorQueueGrowing
  when: the queue grows until every Foo waits
  series:
    workqueue_depth{job="foo-operator", namespace="ops", instance="a"}: 0+20x15 300x15
    leader_election_master_status{job="foo-operator", namespace="ops", instance="a"}: 1x31
  firing: {8m: [], 14m: ['{namespace="ops"}'], 30m: ['{namespace="ops"}']}
- alert: FooOperatorQueueGrowing
  when: a backlog drains, and the standby's queue stands
  series:
    workqueue_depth{job="foo-operator", namespace="ops", instance="a"}: 9000-300x30
    workqueue_depth{job="foo-operator", namespace="ops", instance="b"}: 9000x30
    leader_election_master_status{job="foo-operator", namespace="ops", instance="a"}: 1x30
    leader_election_master_status{job="foo-operator", namespace="ops", instance="b"}: 0x30
  firing: {14m: [], 25m: []}

- alert: FooOperatorBadSettings
  when: both replicas report a key
  series:
    foo_operator_settings_errors{job="foo-operator", namespace="ops", key="paused", instance="a"}: 1x10
    foo_operator_settings_errors{job="foo-operator", namespace="ops", key="paused", instance="b"}: 1x10
  firing: {4m: [], 6m: ['{namespace="ops", key="paused"}']}
- alert: FooOperatorBadSettings
  when: the key is soon corrected
  series:
    foo_operator_settings_errors{job="foo-operator", namespace="ops", key="paused"}: 1 1 1 stale
  firing: {2m: [], 6m: []}

- alert: FooOperatorPaused
  when: it is left on
  series:
    foo_operator_paused{job="foo-operator", namespace="ops", instance="a"}: 1x70
    foo_operator_paused{job="foo-operator", namespace="ops", instance="b"}: 1x70
  firing: {59m: [], 61m: ['{namespace="ops"}']}
- alert: FooOperatorPaused
  when: it is lifted after an incident
  series:
    foo_operator_paused{job="foo-operator", namespace="ops"}: 1x40 0x30
  firing: {40m: [], 65m: []}

- alert: FooOperatorNotificationsFailing
  when: one is given up
  series:
    foo_operator_notifications_total{job="foo-operator", namespace="ops", result="failed"}: 0 0 1x40
  firing: {1m: [], 3m: ['{namespace="ops"}'], 40m: []}
- alert: FooOperatorNotificationsFailing
  when: a retry gets through
  series:
    foo_operator_notifications_total{job="foo-operator", namespace="ops", result="retried"}: 0 0 1x40
    foo_operator_notifications_total{job="foo-operator", namespace="ops", result="failed"}: 0x40
  firing: {3m: []}

- alert: FooStalled
  when: Foos stay stalled across a failover
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="RolloutFailed", instance="a"}: 1 1 1 stale
    foo_operator_foo_not_ready{namespace="web", name="a", reason="RolloutFailed", instance="b"}: _ 1x10
    foo_operator_foo_not_ready{namespace="web", name="b", reason="InvalidSpec"}: 1x10
    foo_operator_foo_not_ready{namespace="web", name="c", reason="ErrResourceExists"}: 1x10
    foo_operator_foo_not_ready{namespace="web", name="d", reason="UnknownFormat"}: 1x10
    foo_operator_foo_not_ready{namespace="web", name="e", reason="CheckUnavailable"}: 1x10
    foo_operator_foo_not_ready{namespace="web", name="f", reason="RolloutFailed"}: 1x10
    foo_operator_change_blocked{namespace="web", name="f", source="secret/db", stage="Halted"}: 1x10
  firing:
    4m: []
    5m:
      - '{namespace="web", name="a", reason="RolloutFailed"}'
      - '{namespace="web", name="b", reason="InvalidSpec"}'
      - '{namespace="web", name="c", reason="ErrResourceExists"}'
      - '{namespace="web", name="d", reason="UnknownFormat"}'
      - '{namespace="web", name="e", reason="CheckUnavailable"}'
      - '{namespace="web", name="f", reason="RolloutFailed", source="secret/db"}'
- alert: FooStalled
  when: Foos are busy, or have an alert of their own
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="Progressing"}: 1x30
    foo_operator_foo_not_ready{namespace="web", name="b", reason="ConfigRolledBack"}: 1x30
    foo_operator_foo_not_ready{namespace="web", name="c", reason="HeldBack"}: 1x30
  firing: {30m: []}

- alert: FooConfigRolledBack
  when: a change is taken back, and later corrected
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="ConfigRolledBack", instance="a"}: 1x5 stale
    foo_operator_foo_not_ready{namespace="web", name="a", reason="ConfigRolledBack", instance="b"}: 1x5 stale
    foo_operator_change_blocked{namespace="web", name="a", source="secret/db", stage="RolledBack", instance="a"}: 1x5 stale
    foo_operator_change_blocked{namespace="web", name="a", source="secret/db", stage="RolledBack", instance="b"}: 1x5 stale
    foo_operator_change_blocked{namespace="web", name="a", source="secret/tls", stage="Held", instance="b"}: 1x5 stale
  firing: {2m: ['{namespace="web", name="a", source="secret/db"}'], 7m: []}
- alert: FooConfigRolledBack
  when: a Foo is only held back
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="HeldBack"}: 1x30
  firing: {30m: []}

- alert: FooChangeHeldBack
  when: a change stays held back
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="HeldBack", instance="a"}: 1x20
    foo_operator_foo_not_ready{namespace="web", name="a", reason="HeldBack", instance="b"}: 1x20
    foo_operator_foo_not_ready{namespace="web", name="b", reason="HeldBack"}: 1x20
    foo_operator_change_blocked{namespace="web", name="b", source="secret/db", stage="Held"}: 1x20
  firing: {14m: [], 16m: ['{namespace="web", name="a"}', '{namespace="web", name="b", source="secret/db"}']}
- alert: FooChangeHeldBack
  when: a Foo only waits its turn
  series:
    foo_operator_foo_not_ready{namespace="web", name="a", reason="Waiting"}: 1x30
  firing: {30m: []}

- alert: FooPodsBypassed
  when: both replicas report pods, which are later replaced
  series:
    foo_operator_pods_bypassed{job="foo-operator", namespace="web", name="deployment/a", instance="a"}: 2x8 stale
    foo_operator_pods_bypassed{job="foo-operator", namespace="web", name="deployment/a", instance="b"}: 2x8 stale
  firing: {4m: [], 6m: ['{namespace="web", name="deployment/a"}'], 10m: []}
- alert: FooPodsBypassed
  when: a Job's pod soon ends
  series:
    foo_operator_pods_bypassed{job="foo-operator", namespace="web", name="cronjob/a"}: 1 1 stale
  firing: {1m: [], 6m: []}

- alert: FooOperatorWebhookFailing
  when: reviews go on failing on one replica
  series:
    foo_operator_webhook_failures_total{job="foo-operator", namespace="ops", webhook="/pods", instance="a"}: 0+1x30
    foo_operator_webhook_failures_total{job="foo-operator", namespace="ops", webhook="/pods", instance="b"}: 0x30
  firing: {10m: [], 20m: ['{namespace="ops", webhook="/pods"}']}
- alert: FooOperatorWebhookFailing
  when: one burst passes
  series:
    foo_operator_webhook_failures_total{job="foo-operator", namespace="ops", webhook="/pods"}: 0 20 50x30
  firing: {5m: [], 16m: [], 30m: []}

# promtool's clock starts at 0, and 30 days are 2592000 s.
- alert: FooOperatorCertificateExpiring
  when: one replica keeps an old certificate
  series:
    foo_operator_webhook_certificate_expiry_timestamp_seconds{job="foo-operator", namespace="ops", configuration="c", instance="a"}: 2592300x30
    foo_operator_webhook_certificate_expiry_timestamp_seconds{job="foo-operator", namespace="ops", configuration="c", instance="b"}: 31536000x30
  firing: {19m: [], 22m: ['{namespace="ops", configuration="c"}']}
- alert: FooOperatorCertificateExpiring
  when: it is renewed
  series:
    foo_operator_webhook_certificate_expiry_timestamp_seconds{job="foo-operator", namespace="ops", configuration="c"}: 86400x5 31536000x25
  firing: {5m: [], 20m: []}

- alert: FooOperatorSnapshotsNearLimit
  when: both replicas report a large total, until the limit is raised
  series:
    foo_operator_snapshot_bytes{job="foo-operator", namespace="ops", instance="a"}: 850x30
    foo_operator_snapshot_bytes{job="foo-operator", namespace="ops", instance="b"}: 850x30
    foo_operator_snapshot_limit_bytes{job="foo-operator", namespace="ops", instance="a"}: 1000x20 2000x9
    foo_operator_snapshot_limit_bytes{job="foo-operator", namespace="ops", instance="b"}: 1000x20 2000x9
  firing: {14m: [], 16m: ['{namespace="ops"}'], 22m: []}
- alert: FooOperatorSnapshotsNearLimit
  when: a rollout raises the total for a while, and only both replicas' sum stays large
  series:
    foo_operator_snapshot_bytes{job="foo-operator", namespace="ops", instance="a"}: 1100x10 550x20
    foo_operator_snapshot_bytes{job="foo-operator", namespace="ops", instance="b"}: 1100x10 550x20
    foo_operator_snapshot_limit_bytes{job="foo-operator", namespace="ops", instance="a"}: 1000x31
    foo_operator_snapshot_limit_bytes{job="foo-operator", namespace="ops", instance="b"}: 1000x31
  firing: {10m: [], 16m: [], 30m: []}
