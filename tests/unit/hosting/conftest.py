from support.hosting_fixtures import hosting_client, hosting_server, sleep_durations  # noqa: F401
