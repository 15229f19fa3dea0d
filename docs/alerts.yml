# Prometheus alert rules for /render_queue/metrics. runbook.md says what to do about each.
groups:
  - name: render-sweep
    rules:
      - alert: RenderQueueFallingBehind
        expr: render_sweep_falling_behind == 1 and render_sweep_paused == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The backlog outgrows the renderers. Run render-sweep plan.
      - alert: RenderQueueStalled
        expr: render_sweep_rows{state="due"} > 0 and ignoring (state) (rate(render_sweep_grants_total[10m]) == 0 and render_sweep_paused == 0)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Pages are due, and none has been granted for ten minutes.
      - alert: RenderQueuePagesStale
        expr: render_sweep_backlog_lateness_cadences{statistic="p95"} > 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the due pages have missed a whole cadence.
      - alert: RenderQueueRendersFailing
        expr: sum without (outcome) (rate(render_sweep_results_total{outcome=~"failed|expired"}[15m])) / sum without (outcome) (rate(render_sweep_results_total[15m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 10% of the renders fail or expire.
      - alert: RenderQueueOriginDown
        expr: render_sweep_hosts{state="down"} > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An origin is down. status.hosts names it.
      - alert: RenderQueueAccident
        expr: render_sweep_hosts{state="suspect"} > 0
        labels: { severity: critical }
        annotations:
          summary: Most pages of a host would be displaced alike. Mend the site, or run render-sweep accept.
      - alert: RenderQueueDiskLow
        expr: render_sweep_disk_low == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The disk is low. status.disk names the volume.
      - alert: RenderQueueDiskFull
        expr: render_sweep_disk_stopped == 1 or render_sweep_writes_stopped == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The disk has stopped rendering, and perhaps writes. Free some space.
      - alert: RenderQueueFeedDown
        expr: render_sweep_feed_down == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The change feed is down, so no new due pages are found.
      - alert: RenderQueueAuditRepairs
        expr: increase(render_sweep_audit_repairs_total[2h]) > 0
        labels: { severity: info }
        annotations:
          summary: Memory and the table disagreed. The log names a row.
