from mmee.cli import main

raise SystemExit(main())
