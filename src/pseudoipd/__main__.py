from pseudoipd.cli import main

main()
