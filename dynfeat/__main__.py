from dynfeat._cli import main

main()
