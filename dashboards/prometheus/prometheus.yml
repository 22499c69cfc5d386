global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [recording.yml, alerts.yml]

scrape_configs:
  - job_name: graphlore # the rules and the dashboard go by this name
    static_configs:
      - targets: ["graphlore:8000"]
