from attrigram.cli.app import main

main()
