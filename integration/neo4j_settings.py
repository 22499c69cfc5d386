"""The Neo4j settings that hold however the server is started."""

# Neo4j refuses to start on a setting it does not know, so these are kept from 5.26.
FLEET_OFF = {
    "dbms.fleet_manager.enabled": "false",
    "server.fleet_discovery.enabled": "false",
}


def stock_settings(release: str) -> dict[str, str]:
    """What the distributed neo4j.conf sets, and a server started from its jars would lack."""
    is_on_cypher_25 = tuple(map(int, release.split(".")[:2])) >= (2026, 2)
    return {"db.query.default_language": "CYPHER_25"} if is_on_cypher_25 else {}


def hardened_settings(release: str) -> dict[str, str]:
    """Require TLS, and turn off every way the server has of calling out."""
    return {
        "server.bolt.tls_level": "REQUIRED",
        "dbms.ssl.policy.bolt.enabled": "true",
        "dbms.ssl.policy.bolt.client_auth": "NONE",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        # LOAD CSV reads files and fetches URLs even in a read-only transaction.
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
        **({} if release.startswith("5.") else FLEET_OFF),
    }


def as_environment(settings: dict[str, str]) -> dict[str, str]:
    """Spell settings the way Neo4j's Docker image reads them."""
    return {
        "NEO4J_" + name.replace("_", "__").replace(".", "_"): value
        for name, value in settings.items()
    }
