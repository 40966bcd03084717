# Once:  docker compose run --rm vigil init
# Then:  docker compose up -d
name: vigil

services:
  vigil:
    build: .
    restart: unless-stopped
    # For the ${NAME}s in config.json.
    env_file:
      - path: .env
        required: false
    volumes:
      - home:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local

volumes:
  home:
