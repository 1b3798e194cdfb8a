name: turnscore

services:
  turnscore:
    build: .
    ports:
      - "127.0.0.1:8501:8501" # for this machine and a TLS proxy on it; "8501:8501" opens it to the network
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 30s
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
