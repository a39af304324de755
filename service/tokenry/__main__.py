from tokenry.cli.main import main

main(prog_name="tokenry")
