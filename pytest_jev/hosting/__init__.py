"""Clients for the services that host pull requests: GitHub and GitLab."""
