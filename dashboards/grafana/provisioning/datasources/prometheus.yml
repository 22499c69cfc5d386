apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus # the panels go by it
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      timeInterval: 15s
