# "make demo" runs, and reports on every caller.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($ok, $output) = run('tools/demo');

ok $ok, 'the demo succeeds' or diag $output;
like $output, qr/(?:^ +$_ .* \d+% .* \d+ ms\n(?s:.*)){2}/m,
    "$_ is in both tables"
    for qw(flood busy quiet);

done_testing;
