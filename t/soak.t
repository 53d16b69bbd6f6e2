# Four workers under load, through reloads and half as many kills.

use v5.36;
use lib 't/lib';
use APF::Faulty;
use APF::Load;
use APF::Metrics;
use APF::Seats qw(seats_are_free);
use APF::Test;
use APF::Usage qw(is_stopped);

use List::Util qw(first shuffle sum0);

my $RELOADS = $ENV{SOAK} ? 100 : 8;
my $SEATS   = 16;
my @PATHS   = (qw(/steady /moving) x 4, qw(/wide /leaving /hasty));

sub any_of (@choices) {
    return $choices[ rand @choices ];
}

# Only "hasty" is meant to refuse.
sub zone ($n) {
    my $level = sub ($name) {
        return
              "apf_priority_level $name lendable=100% queue_length=1000 shares="
            . any_of(1 .. 50) . q{ }
            . any_of(q{}, 'queues=16', 'queues=1', 'flow_seats=2') . ';';
    };

    my $moving = 'level-' . int $n / 2;

    return <<~"END";
        apf_zone api seats=$SEATS max_wait=1h backlog=1000 {
            @{[ map { $level->($_) } 'steady', $moving ]}
            apf_priority_level hasty lendable=100% queue_length=1 max_wait=3ms;

            apf_flowschema steady level=steady  path=/steady;
            apf_flowschema hasty  level=hasty   path=/hasty;
            apf_flowschema moving level=$moving path=/moving,/wide,/leaving;
        }
        END
}

my $nginx = APF::Faulty->new(
    workers   => 4,
    log_level => 'notice',
    http      => zone(0),
    server    => <<~'END')->start;
        apf api;
        apf_log_level info;
        access_log off;
        proxy_set_header Worker $pid;
        proxy_set_header Seats $apf_seats;
        proxy_ignore_client_abort on;

        location /wide    { apf_seats 3; proxy_pass http://backend; }
        location /metrics { apf_metrics; }
        location /seat    { error_log error.log info; proxy_pass http://backend; }
        END

my $load = APF::Load->start($nginx, @PATHS);

# Returns false if the worker has ended by itself.
sub comes_to_a_stop ($pid) {
    my $ended = sub { !-e "/proc/$pid" };

    wait_until(
        'a worker to stop',
        sub {
            $ended->() || is_stopped($pid);
        }
    );

    return !$ended->();
}

# A stopped worker can be asked which requests will die with it.
my %VICTIMS = (
    serving => sub {
        first { kill(STOP => $_) && comes_to_a_stop($_) }
            shuffle $nginx->workers;
    },
    draining => sub {
        first { kill(STOP => $_) && comes_to_a_stop($_) }
            $nginx->draining_workers;
    },
    'in the lock' => sub {
        my $pid = any_of($nginx->workers);

        $nginx->inject("stop-in-lock-$pid");

        return comes_to_a_stop($pid) && $pid;
    },
);

my %kills;

for my $n (1 .. $RELOADS) {
    $load->wait_for_calls(200);
    $nginx->reload(http => zone($n)) or BAIL_OUT 'a reload failed';

    next if $n % 2;

    my $kind = (sort keys %VICTIMS)[ $n % 3 ];
    my $pid  = $VICTIMS{$kind}->() || $VICTIMS{ $kind = 'serving' }->();

    $load->write_off($pid);
    $nginx->kill_worker($pid);
    $kills{$kind}++;
}

$load->wait_for_calls(200);

my $outcomes = $load->finish->outcomes;

note explain { kills => \%kills, outcomes => $outcomes };

# In a short run, every old worker may end before it can be killed.
if ($ENV{SOAK}) {
    ok $kills{$_}, "a worker was killed $_" for sort keys %VICTIMS;
}

is $load->peak, $SEATS, 'the backend sees the limit, and never more';
cmp_ok $nginx->count_log(qr/takes its lock/), '>=', $kills{'in the lock'},
    'locks were taken from the dead';

my %MAY_ALSO = ('/hasty' => 429, '/leaving' => 'left');

for my $path (sort keys %$outcomes) {
    my %rest = $outcomes->{$path}->%*;

    delete @rest{ 200, 'killed', $MAY_ALSO{$path} // () };
    is_deeply \%rest, {}, "no request for $path fails but on a killed worker";
}

my $metrics = wait_until(
    'every seat to come back',
    sub {
        my $scrape = APF::Metrics->scrape($nginx);

        return $scrape->sum('current_executing_requests') == 0 && $scrape;
    }
);

is $metrics->sum($_), 0, "$_ is 0"
    for qw(seats_in_use current_inqueue_requests);
is $metrics->sum('arrived_requests_total'),
    sum0(map { $metrics->sum("${_}_requests_total") } qw(dispatched rejected)),
    'arrivals are the sum of their outcomes';

# A killed worker may not have read all that it was sent.
my ($served, $killed) =
    map { $_ // 0 } $outcomes->{'/steady'}->@{qw(200 killed)};

for my $counter (qw(arrived_requests_total dispatched_requests_total)) {
    my $count = $metrics->sum($counter, flow_schema => 'steady');

    ok $count >= $served && $count <= $served + $killed,
        "$counter ($count) agrees with the clients ($served, $killed killed)";
}

seats_are_free($nginx, $SEATS, 'every seat can be used');

done_testing;
