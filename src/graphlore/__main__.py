from graphlore.cli import main

main()
