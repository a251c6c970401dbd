# Prometheus alert rules, for a scrape job named "linkwren".
groups:
  - name: linkwren
    rules:
      - alert: LinkwrenDown
        expr: up{job="linkwren"} == 0
        for: 1m
        labels: { severity: page }
      - alert: LinkwrenDatabaseFailing
        expr: linkwren_database_up == 0 or linkwren_write_age_seconds > 30
        for: 1m
        labels: { severity: page }
      - alert: LinkwrenRedirectsFailing
        expr: sum(rate(linkwren_redirects_total{outcome="unavailable"}[5m])) / sum(rate(linkwren_redirects_total[5m])) > 0.001
        for: 5m
        labels: { severity: page }
      - alert: LinkwrenRedirectsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(linkwren_redirect_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: { severity: warning }
      - alert: LinkwrenTakedownsNotArriving
        expr: linkwren_change_feed_lag_seconds > 10
        for: 1m
        labels: { severity: page }
      - alert: LinkwrenTakedownsNotPurged
        expr: linkwren_edge_purge_lag_seconds > 60
        for: 1m
        labels: { severity: page }
      - alert: LinkwrenTotalsBehind
        expr: linkwren_click_fold_lag_seconds > 300
        for: 5m
        labels: { severity: warning }
      - alert: LinkwrenNewLinksSlowOrFailing
        expr: linkwren_probe_success == 0 or linkwren_create_to_redirect_seconds > 1
        for: 5m
        labels: { severity: page }
      - alert: LinkwrenDiskFilling
        expr: linkwren_disk_free_bytes < 2 * linkwren_disk_floor_bytes
        for: 5m
        labels: { severity: page }
      - alert: LinkwrenClicksLateOrDropped
        expr: linkwren_click_lag_seconds > 60 or increase(linkwren_clicks_dropped_total[15m]) > 0
        for: 5m
        labels: { severity: warning }
      - alert: LinkwrenClickLogBacklog
        expr: linkwren_click_log_backlog > 2000
        for: 10m
        labels: { severity: warning }
      - alert: LinkwrenDependencyFailing
        expr: linkwren_dependency_up == 0
        for: 5m
        labels: { severity: warning }
      - alert: LinkwrenPurgeFailing
        expr: linkwren_dependency_up{dependency="edge_purge"} == 0
        for: 1m
        labels: { severity: page }
      - alert: LinkwrenCertificateEnding
        expr: linkwren_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: { severity: page }
      - alert: LinkwrenClockInDoubt
        expr: linkwren_clock_in_doubt == 1
        for: 5m
        labels: { severity: warning }
      - alert: LinkwrenBackupOld
        expr: linkwren_backup_age_seconds > 2 * 86400
        labels: { severity: warning }
      - alert: LinkwrenThreatFeedOld
        expr: linkwren_threat_feed_age_seconds > 86400
        labels: { severity: warning }
      - alert: LinkwrenCaseWaiting
        expr: linkwren_oldest_open_case_seconds > 86400
        labels: { severity: warning }
