# docker compose -f deploy/compose.yaml up. The log shows the link that creates the first admin.
name: linkwren
services:
  linkwren:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # Time to finish requests and flush clicks.
    stop_grace_period: 45s
    ports:
      - 127.0.0.1:3000:3000
      # For the public, these two instead, and the settings below.
      # - 443:3000
      # - 80:3080
    # environment:
    #   LINKWREN_DASHBOARD_URL: https://links.example.com
    #   LINKWREN_SHORT_URL: https://go.example.com
    #   LINKWREN_ACME: "true"
    #   LINKWREN_HTTP_LISTEN: 0.0.0.0:3080
    volumes:
      - data:/data
volumes:
  data:
