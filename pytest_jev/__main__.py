from pytest_jev.cli.main import main

main(prog_name="pytest-jev")
