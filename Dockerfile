FROM python:3.13-slim

# Graphlore asks git for a project's identity and history.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/graphlore
COPY . .
RUN pip install --no-cache-dir -c constraints.txt .

# A new volume takes its owner from the directory it is mounted on.
RUN useradd --create-home --uid 10001 graphlore \
    && install --directory --owner=graphlore --group=graphlore --mode=700 /data
USER graphlore
WORKDIR /data
VOLUME /data
ENV GRAPHLORE_HOME=/data/graphlore \
    HF_HOME=/data/huggingface \
    HF_HUB_DISABLE_TELEMETRY=1

EXPOSE 8000
# The first start may have a model to download.
HEALTHCHECK --interval=15s --timeout=10s --start-period=3m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://localhost:8000/readyz')"]
CMD ["graphlore", "serve", "--http", "0.0.0.0:8000", "--first-key", "/data/admin.token"]
