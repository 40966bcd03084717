# A Synapse for tests: one client listener on loopback, no federation, and no limit that a test would meet.
# Its files go in the folder in which it is started.
server_name: localhost
report_stats: false
signing_key: "ed25519 test AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
macaroon_secret_key: only-for-tests
media_store_path: media
database: {name: sqlite3, args: {database: ":memory:"}}
listeners:
  - {port: 8008, bind_addresses: [127.0.0.1], type: http, resources: [{names: [client]}]}
trusted_key_servers: []
federation_domain_whitelist: []
send_federation: false
push: {enabled: false}
presence: {enabled: false}
enable_registration: true
enable_registration_without_verification: true
bcrypt_rounds: 4
rc_message: &plenty {per_second: 1000, burst_count: 1000}
rc_registration: *plenty
rc_room_creation: *plenty
rc_media_create: *plenty
rc_login: {address: *plenty, account: *plenty, failed_attempts: *plenty}
rc_joins: {local: *plenty}
rc_joins_per_room: *plenty
rc_invites: {per_room: *plenty, per_user: *plenty, per_issuer: *plenty}
