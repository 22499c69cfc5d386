# Graphlore over HTTP, the Neo4j it keeps its graph in, and Prometheus and Grafana to watch it.
#
#   make up   # writes passwords to .env and certificates to certs/local, then starts it all
#   docker compose exec graphlore sh -c 'cat admin.token && rm admin.token'   # GRAPHLORE_TOKEN
#
# Every port is published on loopback only, and Bolt accepts nothing but TLS.

name: graphlore

services:
  neo4j:
    image: neo4j:2026.08.1
    user: "7474:7474"
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 1m # time to checkpoint, which spares the next start a recovery
    ports:
      - "127.0.0.1:7687:7687" # Bolt
      - "127.0.0.1:7474:7474" # Neo4j Browser
    environment:
      # Read on the first start only; after that the password lives in the volume.
      NEO4J_AUTH: "neo4j/${GRAPHLORE_NEO4J_PASSWORD:?set it to 8 or more characters, with no slash}"
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 1g

      NEO4J_server_bolt_tls__level: REQUIRED
      NEO4J_dbms_ssl_policy_bolt_enabled: "true"
      NEO4J_dbms_ssl_policy_bolt_base__directory: /ssl/bolt
      NEO4J_dbms_ssl_policy_bolt_client__auth: NONE

      # By default Neo4j reports its usage and announces itself on the local network.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"

      # LOAD CSV reads files and fetches URLs even in a read-only transaction.
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: "0.0.0.0/0,::/0"
    volumes:
      - neo4j:/data
      - type: bind
        source: ./certs/local/bolt
        target: /ssl/bolt
        read_only: true
        bind:
          create_host_path: false # fail if certs/make.py has not been run
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--output-document=/dev/null", "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 5s
      start_period: 2m

  graphlore:
    build: .
    command:
      [graphlore, serve, --http, "0.0.0.0:8000", --first-key, /data/admin.token, --workers, "${WORKERS:-1}"]
    # The image's health check asks /readyz, so `up --wait` waits until a recall would be answered.
    restart: unless-stopped
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      neo4j:
        condition: service_healthy
    ports:
      - "127.0.0.1:8000:8000" # /mcp, /api, /metrics, /healthz and /readyz
    environment:
      GRAPHLORE_PROJECT: ${GRAPHLORE_PROJECT:-default}
      # Host names to answer to besides localhost, separated by commas. Prometheus uses the first.
      GRAPHLORE_ALLOWED_HOSTS: graphlore,${GRAPHLORE_ALLOWED_HOSTS:-}
      GRAPHLORE_LOG_LEVEL: ${GRAPHLORE_LOG_LEVEL:-}
      GRAPHLORE_RATE_LIMIT: ${GRAPHLORE_RATE_LIMIT:-}
      GRAPHLORE_NEO4J_TIMEOUT: ${GRAPHLORE_NEO4J_TIMEOUT:-}
      GRAPHLORE_MAX_WAIT: ${GRAPHLORE_MAX_WAIT:-}
      GRAPHLORE_NEO4J_URI: bolt://neo4j:7687
      GRAPHLORE_NEO4J_CA: /ssl/ca.crt
      GRAPHLORE_NEO4J_PASSWORD: "${GRAPHLORE_NEO4J_PASSWORD:?set it to 8 or more characters, with no slash}"
    volumes:
      - graphlore:/data
      - type: bind
        source: ./certs/local/ca.crt
        target: /ssl/ca.crt
        read_only: true
        bind:
          create_host_path: false

  prometheus:
    image: prom/prometheus:v3.5.0
    user: "65534:65534"
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=35d # the objectives are for 30 days
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - prometheus:/prometheus
      - ./dashboards/prometheus:/etc/prometheus:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      timeout: 5s
      start_period: 1m

  grafana:
    image: grafana/grafana:12.1.0
    user: "472"
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      prometheus:
        condition: service_healthy
    ports:
      - "127.0.0.1:3000:3000"
    environment:
      # Read on the first start only. The user is admin.
      GF_SECURITY_ADMIN_PASSWORD: "${GRAFANA_ADMIN_PASSWORD:?run make up, which generates it}"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/graphlore.json

      # By default Grafana reports its usage, and fetches news, updates, plugins and avatars.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - grafana:/var/lib/grafana
      - ./dashboards/grafana/dashboards:/etc/grafana/dashboards:ro
      - ./dashboards/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./dashboards/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:3000/api/health"]
      interval: 10s
      timeout: 5s
      start_period: 1m

volumes:
  graphlore: # the log and the model cache: back this one up
  neo4j: # the graph, which `graphlore rebuild` makes again from the log
  prometheus:
  grafana:
