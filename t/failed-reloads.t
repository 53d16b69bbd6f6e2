# A reload that fails changes nothing.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

my $WIDER = 'apf_zone api seats=9 { apf_priority_level new; } apf api;';

my %FAILURES = (
    'a mistake in the zone' => $WIDER =~ s/new;/new shares=many;/r,
    'an unknown zone'       => $WIDER =~ s/apf api/apf missing/r,
    'an unknown variable'   => "$WIDER apf_user \$missing;",
    'a busy port'           => "$WIDER server { listen {{backend}}; }",
);

for my $cause (sort keys %FAILURES) {
    subtest $cause => sub {
        my ($nginx, $backend) = start(
            tls    => 1,
            http   => 'apf_zone api seats=1 {} apf api;',
            files  => { 'page.txt' => 'a page' },
            server => 'location /page { root {{dir}}; }',
        );

        my $holder = $nginx->running('/holder');
        my $waiter = $nginx->queued('/waiter');

        $nginx->allow(qr/\[emerg\]/);
        ok !$nginx->reload(http => $FAILURES{$cause}), 'the reload fails';
        $nginx->wait_for_log(qr/still could not bind/) if $cause =~ /port/;

        $nginx->queued('/later');
        is $backend->count, 1, 'the limit is as it was';
        $backend->serve;
        is $waiter->status, 200, 'the waiter is served';

        # It is forked from the master that made the attempt.
        $nginx->kill_worker($nginx->workers);
        seats_are_free($nginx, 1, 'a new worker has the old policy');
        is $nginx->request('/page.txt', tls => 1)->body, 'a page',
            'and every filter';
        is $nginx->count_log(qr/goes from/), 0, 'no change is logged';

        ok $nginx->reload(http => 'apf_zone api seats=2 {} apf api;'),
            'the next reload works';
        seats_are_free($nginx, 2, 'and takes effect');
    };
}

done_testing;
