# Prometheus alert rules for /render_queue/metrics.
# render_sweep_risk has the very conditions that the dashboard's first screen shows.
groups:
  - name: render-sweep
    rules:
      - alert: RenderQueueNoRenderer
        expr: render_sweep_risk{kind="no-renderer"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No renderer is working. Start one with render-sweep work.
      - alert: RenderQueueAccident
        expr: render_sweep_risk{kind="accident"} == 1
        labels: { severity: critical }
        annotations:
          summary: Most pages of a host would be displaced alike. Mend the site, or run render-sweep accept.
      - alert: RenderQueueDiskFull
        expr: render_sweep_risk{kind="disk-full"} == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The disk has stopped rendering, and perhaps writes. Free some space, and restart Harper if this lasts.
      - alert: RenderQueueFeedDown
        expr: render_sweep_risk{kind="feed-down"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The change feed is down, so no new due pages are found. Free some disk, or read Harper's log.
      - alert: RenderQueueNodeSilent
        expr: render_sweep_risk{kind="node-silent"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A node of the cluster does not answer. status.fleet names it. Start it, or remove it.
      - alert: RenderQueueRendersFailing
        expr: render_sweep_risk{kind="failing"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Many renders fail. The dashboard groups them by cause.
      - alert: RenderQueueOriginDown
        expr: render_sweep_risk{kind="origin-down"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An origin is down. status.hosts names it.
      - alert: RenderQueueFallingBehind
        expr: render_sweep_risk{kind="falling-behind"} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The backlog outgrows the renderers. Run render-sweep plan.
      - alert: RenderQueueBudgetSpent
        expr: render_sweep_risk{kind="budget-spent"} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The render budget is spent, so due pages wait. Raise adaptive.rendersPerHour.
      - alert: RenderQueuePaused
        expr: render_sweep_risk{kind="paused"} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Rendering is paused. Run render-sweep resume.
      - alert: RenderQueueDiskLow
        expr: render_sweep_risk{kind="disk-low"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The disk is low. status.disk names the volume.
      - alert: RenderQueueHostHeld
        expr: render_sweep_risk{kind="host-held"} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Due pages wait for a host that is paused or has asked for a break. status.hosts names it.
      - alert: RenderQueuePagesStale
        expr: render_sweep_risk{kind="late"} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the due pages have missed a whole cadence.
      - alert: RenderQueueStalled
        expr: render_sweep_rows{state="due"} > 0 and ignoring (state) (rate(render_sweep_grants_total[10m]) == 0 and render_sweep_paused == 0)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Pages are due, and none has been granted for ten minutes.
      - alert: RenderQueueAuditRepairs
        expr: increase(render_sweep_audit_repairs_total[2h]) > 0
        labels: { severity: info }
        annotations:
          summary: Memory and the table disagreed. The log names a row.
