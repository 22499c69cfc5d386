apiVersion: 1
providers:
  - name: Graphlore
    type: file
    options:
      path: /etc/grafana/dashboards
