# Every replica reports workloads and settings, hence `max`: one alert, and a failover resets none.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: foo-operator
spec:
  groups:
    - name: foo-operator
      rules:
        - alert: FooOperatorNoLeader
          expr: |
            max by (namespace, name) (leader_election_master_status{job="foo-operator"}) == 0
            or absent(leader_election_master_status{job="foo-operator"})
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica of the Foo operator leads, or none can be scraped.
            description: Applications keep running, but no change is rolled out or taken back.
            runbook_url: docs/monitoring.md#foooperatornoleader

        - alert: FooOperatorReconcileErrors
          expr: |
            sum by (namespace) (
              rate(controller_runtime_reconcile_errors_total{job="foo-operator"}[10m])
            ) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Reconciles of the Foo operator in {{ $labels.namespace }} keep failing.
            description: Some workload is not kept as described. The leader's log names it and the cause.
            runbook_url: docs/monitoring.md#foooperatorreconcileerrors

        # The queue holds a workload only once, so when all wait it stands still instead of growing.
        - alert: FooOperatorQueueGrowing
          expr: |
            max by (namespace) (
              min_over_time(workqueue_depth{job="foo-operator"}[5m]) > 10
              and delta(workqueue_depth{job="foo-operator"}[5m]) >= 0
              and on (instance) leader_election_master_status{job="foo-operator"} == 1
            )
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The Foo operator in {{ $labels.namespace }} is falling behind.
            description: At least {{ $value }} workloads wait for a worker, and the queue is not shrinking.
            runbook_url: docs/monitoring.md#foooperatorqueuegrowing

        - alert: FooOperatorBadSettings
          expr: max by (namespace, key) (foo_operator_settings_errors{job="foo-operator"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The Foo operator's setting {{ $labels.key }} is invalid or unknown.
            description: The operator ignores that entry of its settings Secret.
            runbook_url: docs/monitoring.md#foooperatorbadsettings

        - alert: FooOperatorPaused
          expr: max by (namespace) (foo_operator_paused{job="foo-operator"}) == 1
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The Foo operator in {{ $labels.namespace }} has been paused for an hour.
            description: No changed Secret or ConfigMap reaches any workload, renewed certificates included.
            runbook_url: docs/monitoring.md#foooperatorpaused

        - alert: FooOperatorNotificationsFailing
          expr: |
            sum by (namespace) (
              increase(foo_operator_notifications_total{job="foo-operator", result="failed"}[30m])
            ) > 0
          labels: {severity: warning}
          annotations:
            summary: The Foo operator in {{ $labels.namespace }} could not deliver a notification.
            description: A change may have failed without anyone being told. kubectl foo changes -A lists them.
            runbook_url: docs/monitoring.md#foooperatornotificationsfailing

        - alert: FooOperatorWebhookFailing
          expr: |
            sum by (namespace, webhook) (
              rate(foo_operator_webhook_failures_total{job="foo-operator"}[10m])
            ) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The Foo operator's webhook {{ $labels.webhook }} keeps failing.
            description: Objects are admitted unchanged, so they may go unguarded. The replicas' logs have the cause.
            runbook_url: docs/monitoring.md#foooperatorwebhookfailing

        - alert: FooOperatorCertificateExpiring
          expr: |
            min by (namespace, configuration) (
              foo_operator_webhook_certificate_expiry_timestamp_seconds{job="foo-operator"}
            ) - time() < 30 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The certificate of the Foo operator's webhooks has less than 30 days left.
            description: Renewal is failing. Once it expires, new pods start unguarded.
            runbook_url: docs/monitoring.md#foooperatorcertificateexpiring

        # Spare snapshots go from half of the limit, so all that is left here is needed.
        - alert: FooOperatorSnapshotsNearLimit
          expr: |
            max by (namespace) (
              foo_operator_snapshot_bytes{job="foo-operator"}
              / foo_operator_snapshot_limit_bytes{job="foo-operator"}
            ) > 0.8
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The snapshots of the Foo operator in {{ $labels.namespace }} take {{ $value | humanizePercentage }} of snapshotLimit.
            description: At the limit, no further workload starts to be guarded. Changes and rollbacks go on, so etcd can still grow.
            runbook_url: docs/monitoring.md#foooperatorsnapshotsnearlimit

    # The label `name` is what `kubectl foo` takes: `shop` for a Foo, or `deployment/shop`.
    # Where a change is the cause, there is one alert for each source, with the label `source`.
    - name: foos
      rules:
        - alert: FooStalled
          expr: |
            max by (namespace, name, reason, source) (
              foo_operator_change_blocked{stage="Halted"}
              * on (namespace, name, instance) group_left (reason) foo_operator_foo_not_ready{reason="RolloutFailed"}
              or on (namespace, name)
              foo_operator_foo_not_ready{reason=~"RolloutFailed|CheckUnavailable|InvalidSpec|ErrResourceExists|UnknownFormat"}
            )
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Workload {{ $labels.name }} in {{ $labels.namespace }} is stalled with {{ $labels.reason }}{{ with $labels.source }}, on a change to {{ . }}{{ end }}.
            description: kubectl foo status -n {{ $labels.namespace }} {{ $labels.name }} shows the cause.
            runbook_url: docs/monitoring.md#foostalled

        - alert: FooConfigRolledBack
          expr: |
            max by (namespace, name, source) (
              foo_operator_change_blocked{stage="RolledBack"}
              * on (namespace, name, instance) group_left (reason) foo_operator_foo_not_ready{reason="ConfigRolledBack"}
              or on (namespace, name) foo_operator_foo_not_ready{reason="ConfigRolledBack"}
            )
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: A change to {{ or $labels.source "its config" }} was taken back from {{ $labels.name }} in {{ $labels.namespace }}.
            description: Its pods run the earlier content. kubectl foo status -n {{ $labels.namespace }} {{ or $labels.source $labels.name }} shows why.
            runbook_url: docs/monitoring.md#fooconfigrolledback

        # Only `info`, since the workload on which the change failed has an alert of its own.
        - alert: FooChangeHeldBack
          expr: |
            max by (namespace, name, source) (
              foo_operator_change_blocked{stage="Held"}
              * on (namespace, name, instance) group_left (reason) foo_operator_foo_not_ready{reason="HeldBack"}
              or on (namespace, name) foo_operator_foo_not_ready{reason="HeldBack"}
            )
          for: 15m
          labels: {severity: info}
          annotations:
            summary: A change to {{ or $labels.source "its config" }} is held back from {{ $labels.name }} in {{ $labels.namespace }}.
            description: The change failed elsewhere, or a person stopped it. kubectl foo status -n {{ $labels.namespace }} {{ or $labels.source $labels.name }} shows where.
            runbook_url: docs/monitoring.md#foochangeheldback

        - alert: FooPodsBypassed
          expr: max by (namespace, name) (foo_operator_pods_bypassed{job="foo-operator"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Pods of {{ $labels.name }} in {{ $labels.namespace }} started without their snapshots.
            description: The webhook was not reached, or a snapshot does not exist. They read the Secret or ConfigMap directly, so a bad change can reach them.
            runbook_url: docs/monitoring.md#foopodsbypassed
