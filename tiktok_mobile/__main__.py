from tiktok_mobile.cli import main

main()
