//! What follows the flags in `--help` and in the man pages. Lines keep within 80 columns.

pub const OVERVIEW: &str = "\
Examples:
  brc-coord requests.csv
  brc-coord run measurements.txt
  brc-coord run -g route -f ms requests.csv
  brc-coord help run

Exit codes:
  0    A complete result
  1    Bad data, or a limit was passed
  2    Bad usage
  3    Input or output failed
  4    The workers could not finish the job
  130  Interrupted";

pub const RUN: &str = "\
Examples:
  # Minimum, mean and maximum for each name of `name;12.3` rows
  brc-coord run measurements.txt

  # Count rows by a column
  brc-coord run -g status requests.csv

  # Logs go by name too: JSON Lines, logfmt and access logs
  brc-coord run -g path -f bytes -a sum access.log

  # The five slowest routes
  brc-coord run -g route -f ms --sort ms_max --desc --limit 5 requests.csv

  # Go on past bad rows, keep them, and write JSON
  brc-coord run -g route -f ms --rejects bad.csv -o out.json requests.csv

  # Read only what is new since the last run
  brc-coord run -g path --state paths.state logs

  # On running workers
  brc-coord run --workers hosts.txt -g route -f ms requests.csv";

pub const SQL: &str = "\
Examples:
  brc-coord sql 'SELECT shop, sum(qty * price) GROUP BY shop' sales.csv
  brc-coord sql 'SELECT path, count(DISTINCT client) GROUP BY 1' access.log";

pub const DESCRIBE: &str = "\
Examples:
  brc-coord describe flights.csv
  brc-coord describe --format json events.jsonl.gz";

pub const MERGE: &str = "\
Examples:
  # Two halves, run anywhere, and their result
  brc-coord run -g route -f ms --shard 0/2 --save 0.state requests.csv
  brc-coord run -g route -f ms --shard 1/2 --save 1.state requests.csv
  brc-coord merge 0.state 1.state

  # Add a day to a week
  brc-coord merge --save week.state week.state friday.state";

pub const COUNT: &str = "\
Examples:
  brc-coord count measurements.txt
  brc-coord count --workers hosts.txt --stats measurements.txt";

pub const GENERATE: &str = "\
Examples:
  brc-coord generate --rows 1B -o measurements.txt
  brc-coord generate --rows 100M --keys 10k --seed 7 -o more-keys.txt";

pub const SCALE: &str = "\
Examples:
  brc-coord scale --svg scaling.svg measurements.txt
  brc-coord scale --workers hosts.txt --json scaling.json measurements.txt";

pub const STATUS: &str = "\
Examples:
  brc-coord status --workers hosts.txt
  brc-coord status --workers hosts.txt --tls-dir certs";

pub const COMPLETIONS: &str = "\
Examples:
  # In ~/.bashrc
  source <(brc-coord completions bash)
  source <(brc-coord completions bash brc-worker)

  # Once, for zsh (with ~/.zfunc in $fpath) or fish
  brc-coord completions zsh > ~/.zfunc/_brc-coord
  brc-coord completions fish > ~/.config/fish/completions/brc-coord.fish";

pub const MAN: &str = "\
Examples:
  brc-coord man brc-coord-run | man -l -
  brc-coord man --out ~/.local/share/man/man1";
