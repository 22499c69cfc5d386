"""What servers and clients share about the network."""

import ipaddress

# Longer than clients keep an idle connection (httpx 5 s, Go 90 s), or a request can meet our close.
KEEP_ALIVE_SECONDS = 120


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
