# All workers share the seats and the queues.

use v5.36;
use lib 't/lib';
use APF::Test;

subtest '40 of 100 shares of 400 seats admit exactly 160' => sub {
    my ($nginx, $backend) = start(workers => 4, http => <<~'END');
        apf_zone api seats=400 {
            apf_priority_level tested    shares=40;
            apf_priority_level catch-all shares=60;
            apf_flowschema all level=tested;
        }
        apf api;
        END

    my @responses;

    for my $worker ($nginx->workers) {
        push @responses, $nginx->request('/', worker => $worker) for 1 .. 50;
    }

    wait_until('a place for each',
        sub { $backend->held + $nginx->queued_count == 200 });
    is scalar $backend->held, 160, '160 run';

    ($backend->held)[0]->respond;
    wait_until('the next request', sub { $backend->count > 160 });
    is scalar $backend->held, 160, 'one follows each that ends';

    $backend->serve;
    is scalar(grep { $_->status == 200 } @responses), 200, 'all are served';
    is $backend->peak,                                160, 'never more at once';
};

subtest 'a seat freed in one worker wakes a waiter in any other' => sub {
    my ($nginx, $backend) =
        start(workers => 4, http => 'apf_zone api seats=1 { } apf api;');

    for my $from ($nginx->workers) {
        for my $to (grep { $_ != $from } $nginx->workers) {
            my $holder = $nginx->running('/holder', worker => $from);

            $nginx->queued("/$from-$to", worker => $to);
            $holder->respond;
            $backend->take->respond;
            is $nginx->logged("/$from-$to")->{pid}, $to, "from $from to $to";
        }
    }
};

subtest 'workers sleep while their requests wait' => sub {
    my ($nginx) = start(workers => 2, http => <<~'END');
        apf_zone api seats=1 max_wait=1h {}
        apf api;
        END

    $nginx->running('/holder');
    $nginx->queued('/waiter', worker => $_) for $nginx->workers;

    my @status_files = map { "/proc/$_/status" } $nginx->workers;
    my ($seen, $since) = (q{}, time);

    ok wait_until(
        'a second with no wake-up',
        sub {
            my $activity = join q{ },
                map { read_file($_) =~ /^(?:State|\w+_switches):\s+(\w+)/mg }
                @status_files;

            ($seen, $since) = ($activity, time)
                if $activity ne $seen || $activity =~ /R/;

            return time > $since + 1;
        }
        ),
        'they do not poll';
};

subtest 'no waiter is left beside a free seat, over many bursts' => sub {
    my ($nginx, $backend) = start(workers => 4, http => <<~'END');
        apf_zone api seats=2 max_wait=1h {}
        apf api;
        END

    my @clients = map {
        $nginx->client(worker => $_, from => "127.0.0.@{[ 2 + $_ % 3 ]}")
    } ($nginx->workers) x 3;
    my ($sent, $served) = (0, 0);

    $backend->serve;

    # Nothing follows a burst that could hide a lost wake-up.
    for my $burst (1 .. 300) {
        my @responses =
            map { $_->request('/') } @clients[ 0 .. 2 + $burst % 10 ];

        $sent   += @responses;
        $served += grep { $_->wait_for_end->status == 200 } @responses;
    }

    is $served, $sent, 'every request is served';
    cmp_ok $nginx->queued_count, '>', 300, 'and many had to wait';
};

subtest 'a reload keeps the limit and the waiters' => sub {
    my ($nginx, $backend) =
        start(workers => 2, http => 'apf_zone api seats=1 {} apf api;');

    $nginx->running('/holder');

    my @waiters = $nginx->queued('/old');

    ok $nginx->reload, 'nginx reloads';
    push @waiters, $nginx->queued('/new');
    $backend->serve;
    is $_->status, 200, 'a waiter is served' for @waiters;
};

done_testing;
