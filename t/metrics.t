# What apf_metrics counts, through overloads, reloads and a worker's death.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Metrics;

my $SERVER = 'location = /metrics { apf_metrics; }';
my $GAUGES = join q{|}, 'current_(?:inqueue|executing)_\w+',
    qw(open_streams seats_in_use borrowed_seats lent_seats active_queues);

sub zone ($seats, $policy) {
    return
        "apf_zone api seats=$seats { $policy } apf api; apf_user \$arg_user;";
}

sub start_zone ($seats, $policy, @options) {
    return start(http => zone($seats, $policy), server => $SERVER, @options);
}

sub scrape ($nginx) {
    return APF::Metrics->scrape($nginx);
}

sub comes_to_rest ($nginx) {
    my $metrics;

    wait_until('the gauges to be zero',
        sub { ($metrics = scrape($nginx))->sum("(?:$GAUGES)") == 0 });

    is $metrics->sum('zone_used_records', kind => $_), 0, "no $_ record is left"
        for qw(request details);
    is $metrics->sum('arrived_requests_total'),
        $metrics->sum('(?:dispatched|rejected)_requests_total'),
        'every arrival was dispatched or rejected';

    return $metrics;
}

sub counters ($metrics) {
    my $all = $metrics->by_key;

    return { $all->%{ grep { /_(?:total|bucket|sum|count)\{/ } keys %$all } };
}

subtest 'an overload' => sub {
    my ($nginx, $backend) = start_zone(3, <<~'END');
        apf_priority_level catch-all shares=1 queue_length=2;
        apf_priority_level strict shares=1 reject;
        apf_priority_level hasty shares=1 max_wait=1ms;
        apf_flowschema strict level=strict path=/strict;
        apf_flowschema hasty level=hasty path=/hasty;
        END

    $nginx->running($_) for qw(/holder /strict /hasty /healthz);
    $nginx->queued('/leaver')->abort;
    $nginx->logged('/leaver');
    $nginx->queued("/waiter$_") for 1, 2;
    is $nginx->request($_)->status, 429, "$_ is refused"
        for qw(/full /strict /hasty);

    my $metrics = scrape($nginx);
    my %labels  = (
        zone           => 'api',
        flow_schema    => 'catch-all',
        priority_level => 'catch-all'
    );
    my %expected = (
        arrived_requests_total                   => 5,
        current_executing_requests               => 1,
        current_executing_seats                  => 1,
        current_inqueue_requests                 => 2,
        current_inqueue_seats                    => 2,
        dispatched_requests_total                => 1,
        request_queue_length_after_enqueue_count => 3,
        request_queue_length_after_enqueue_sum   => 4,
        work_estimated_seats_sum                 => 5,
    );

    is $metrics->sum($_, %labels), $expected{$_}, $_ for sort keys %expected;
    is $metrics->sum('rejected_requests_total', reason => $_), 1, "one $_"
        for qw(queue-full concurrency-limit time-out cancelled);
    is $metrics->sum('current_executing_requests', flow_schema => 'probes'), 1,
        'an exempt request is counted';
    is $metrics->sum('seats_in_use'), 3, 'but holds no seat';

    $backend->serve;
    $metrics = comes_to_rest($nginx);

    my $seconds = '0 0.005 0.02 0.05 0.1 0.2 0.5 1 2 5 10 15 30 +Inf';

    for my $case (
        [ request_wait_duration_seconds => ',execute="true"',  3, $seconds ],
        [ request_wait_duration_seconds => ',execute="false"', 2, $seconds ],
        [ request_execution_seconds     => ',type="regular"',  3, $seconds ],
        [ work_estimated_seats => q{}, 5, '1 2 4 8 16 32 64 100 +Inf' ],
        [
            request_queue_length_after_enqueue => q{},
            3, '0 10 25 50 100 250 500 1000 +Inf'
        ],
        )
    {
        my ($name, $label, $count, $bounds) = @$case;
        my $bucket = "apiserver_flowcontrol_${name}_bucket{"
            . qq{flow_schema="catch-all",priority_level="catch-all",zone="api"$label};

        is join(q{ }, $metrics->text =~ /^\Q$bucket\E,le="(.*)"/mg), $bounds,
            "$name$label has Kubernetes' buckets";
        is $metrics->by_key->{qq[$bucket,le="+Inf"}]}, $count,
            'and the last holds all';
    }
};

subtest 'borrowing' => sub {
    my ($nginx, $backend) = start_zone(10, <<~'END');
        apf_priority_level catch-all shares=4 borrowing_limit=100%;
        apf_priority_level lender shares=6 lendable=50%;
        apf_flowschema lender level=lender path=/lender;
        END

    $nginx->running("/$_") for 1 .. 6;

    my $metrics  = scrape($nginx);
    my %expected = (
        nominal_limit_seats       => '4 6',
        request_concurrency_limit => '4 6',
        lower_limit_seats         => '4 3',
        upper_limit_seats         => '8 10',
        current_limit_seats       => '6 4',
        borrowed_seats            => '2 0',
        lent_seats                => '0 2',
    );

    for my $name (sort keys %expected) {
        is join(q{ },
            map { $metrics->sum($name, priority_level => $_) }
                qw(catch-all lender)),
            $expected{$name}, $name;
    }

    $backend->serve;
    comes_to_rest($nginx);
};

subtest 'many callers on two workers' => sub {
    my ($nginx, $backend) = start_zone(4, q{}, workers => 2);

    $nginx->running("/$_") for 1 .. 4;
    $nginx->queued('/first');
    $backend->serve;

    my @before = sort keys comes_to_rest($nginx)->by_key->%*;

    $_->body for map { $nginx->request("/$_?user=$_") } 1 .. 200;

    my $metrics = comes_to_rest($nginx);

    is $metrics->sum('dispatched_requests_total'), 205, 'all are counted';
    is_deeply [ sort keys $metrics->by_key->%* ], \@before, 'in no new series';
};

subtest 'a stream' => sub {
    my ($nginx) = start_zone(1, q{});
    my ($exchange, $response) = $nginx->running('/events');

    $exchange->begin(headers => { 'Content-Type' => 'text/event-stream' })
        ->stream("data: 1\n\n");
    $response->status;
    is scrape($nginx)->sum('open_streams'), 1, 'is open';
    is scrape($nginx)->sum('seats_in_use'), 0, 'with no seat';
    $exchange->finish;
    comes_to_rest($nginx);
};

subtest q{a worker's death} => sub {
    my ($nginx) = start_zone(2, q{});

    $nginx->running("/$_") for 1, 2;
    $nginx->queued('/3');
    $nginx->kill_worker($nginx->workers);
    is comes_to_rest($nginx)->sum('recovered_seats_total'), 2,
        'its seats are recovered';
};

subtest 'reloads' => sub {
    my $policy = <<~'END';
        apf_priority_level kept; apf_priority_level gone;
        apf_flowschema kept level=kept path=/kept;
        apf_flowschema moved level=gone path=/moved;
        apf_flowschema gone1 level=kept path=/gone1;
        apf_flowschema gone2 level=kept path=/gone2;
        END
    my ($nginx, $backend) = start_zone(20, $policy);

    $backend->serve;
    $nginx->request("/$_")->body for qw(kept moved gone1 gone2);
    $backend->hold;

    my $before = counters(comes_to_rest($nginx));

    $nginx->reload(http => zone(30, $policy));
    is_deeply counters(scrape($nginx)), $before, 'keep every counter';

    $nginx->running("/$_") for qw(moved gone1 gone2);
    $nginx->reload(http => zone(30, <<~'END'));
        apf_priority_level kept;
        apf_flowschema kept level=kept path=/kept;
        apf_flowschema moved level=kept path=/moved;
        END

    my $metrics = scrape($nginx);
    my $after   = counters($metrics);
    my @kept    = grep { /flow_schema="kept"/ } keys %$before;

    is $metrics->sum('current_executing_requests', flow_schema => '(other)'), 2,
        'the requests of removed schemas are shown together';
    is $metrics->sum('current_executing_requests'), 3, 'and none is lost';
    is_deeply [ grep { /other|gone/ } keys %$after ], [],
        'their counters end, rather than go back later';
    is_deeply [ $after->@{@kept} ], [ $before->@{@kept} ], 'the others go on';

    $backend->serve;
    wait_until('the old worker to end', sub { !$nginx->draining_workers });
    unlike scrape($nginx)->text, qr/\(other\)/, 'then nothing is left of them';
};

subtest 'more schemas than the zone has series for' => sub {
    my $schemas = join q{},
        map { "apf_flowschema s$_ level=catch-all path=/$_;\n" } 1 .. 100;
    my ($nginx, $backend) = start_zone('4 size=1m', $schemas);

    $backend->serve;
    $nginx->request("/$_")->body for 1 .. 100;

    my $metrics = comes_to_rest($nginx);
    my $room    = $metrics->sum('zone_records', kind => 'series');

    is $metrics->sum('arrived_requests_total', flow_schema => '(other)'),
        100 - $room, 'the rest are counted together';
};

done_testing;
