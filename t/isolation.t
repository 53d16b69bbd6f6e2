# A flood in one level or zone does not delay another.

use v5.36;
use lib 't/lib';
use APF::Test;

my $LEVELS = <<~'END';
    apf_priority_level catch-all shares=50;
    apf_priority_level important shares=50;
    apf_flowschema important level=important path=/important*;
    apf_flowschema flood     level=catch-all path=/flood* flow=$request_uri;
    END

sub status_of ($nginx, $target) {
    $nginx->running($target)->respond;

    return $nginx->logged($target)->{apf_status};
}

subtest 'a flooded level leaves another its seats' => sub {
    my ($nginx, $backend) = start(
        workers => 2,
        http    => "apf_zone api seats=2 { $LEVELS } apf api;"
    );

    $nginx->running('/flood');
    $nginx->queued("/flood/$_") for 1 .. 20;
    is status_of($nginx, '/important'), 'PASSED', 'its request does not wait';

    $nginx->running('/important/holder');
    $nginx->queued('/important/waiter');
    is status_of($nginx, '/healthz'), 'EXEMPT',
        'a probe passes when all is full';
};

subtest 'more flooding flows than nginx has connections' => sub {
    my ($nginx, $backend) =
        start(http => "apf_zone api seats=2 max_wait=1h { $LEVELS } apf api;");

    $nginx->running('/flood');

    my @flood;

    # In steps, so that the flood is queued or refused as fast as it connects.
    for my $step (1 .. 14) {
        push @flood, map { $nginx->request("/flood/$step/$_") } 1 .. 50;
        wait_until(
            'a verdict on each',
            sub {
                256 >= grep { !$_->is_over } @flood;
            }
        );
    }

    my @refused = grep { $_->is_over } @flood;

    is scalar @refused, 700 - 256, 'half of the 512 connections hold waiters';
    is scalar(grep { $_->status != 429 } @refused), 0, 'the rest are refused';
    is status_of($nginx, '/important'), 'PASSED', 'another level does not wait';

    my $holder = $nginx->running('/important/holder');

    $nginx->queued('/important/waiter');
    is status_of($nginx, '/healthz'), 'EXEMPT', 'a probe passes';
    $holder->respond;
    is $backend->take->target, '/important/waiter', 'and that level can queue';
};

for my $h2 (0, 1) {
    subtest "floods in two zones leave a worker connections, h2=$h2" => sub {
        my ($nginx) = start(
            http => <<~"END",
                apf_zone a seats=2 max_wait=1h { $LEVELS }
                apf_zone b seats=2 max_wait=1h { $LEVELS }
                END
            server => 'apf $arg_zone;'
        );

        $nginx->running("/flood?zone=$_") for qw(a b);

        my @flood;

        for my $i (1 .. 300) {
            push @flood,
                map { $nginx->request("/flood/$i?zone=$_", h2 => $h2) } qw(a b);
            wait_until(
                'a verdict on each',
                sub {
                    450 >= grep { !$_->is_over } @flood;
                }
            );
        }

        is status_of($nginx, '/important?zone=a'), 'PASSED',
            'another level reaches the backend';
        unlike $nginx->error_log, qr/\[alert\]/, 'and none ran out';
    };
}

subtest 'a waiter whose HTTP/2 frames came in pieces counts too' => sub {
    my ($nginx) = start(
        events => 'worker_connections 64;',
        http   => join(q{ }, map { "apf_zone $_ seats=2 { $LEVELS }" } qw(a b)),
        server => 'apf $arg_zone;'
    );

    my $ping = pack 'NCNa8', 8 << 8 | 6, 0, 0, 'ping';
    my @flood;

    $nginx->running("/flood?zone=$_") for qw(a b);

    for my $i (1 .. 70) {
        my $client = $nginx->client(h2 => 1);
        my $queued = $nginx->queued_count;

        # The first answer settles the SETTINGS; the others let nginx read.
        $client->request('/-/pid')->wait_for_end;
        $client->put(substr $ping, 0, 4);
        $nginx->request('/-/pid')->wait_for_end for 1 .. 2;

        # The rest goes out in one write with the request.
        $client->{output} .= substr $ping, 4;

        push @flood, $client->request("/flood/$i?zone=" . (qw(a b))[ $i % 2 ]);
        wait_until('a verdict',
            sub { $flood[-1]->is_over || $nginx->queued_count > $queued });
    }

    is status_of($nginx, '/important?zone=a'), 'PASSED',
        'another level reaches the backend';
    unlike $nginx->error_log, qr/\[alert\]/, 'and no connection is lacking';
};

subtest 'at the backlog, the longest queue makes room' => sub {
    my ($nginx, $backend) = start(
        workers => 2,
        http    => "apf_zone api seats=2 backlog=4 { $LEVELS } apf api;"
    );

    my ($one, $other) = $nginx->workers;

    $nginx->running($_) for '/flood', '/important';

    my $short = $nginx->queued('/flood/short', worker => $one);
    my @long  = map { $nginx->queued('/flood/long', worker => $one) } 1 .. 3;

    is $nginx->request('/flood/long')->status, 429, 'it cannot grow itself';

    my $important = $nginx->queued('/important/waiter', worker => $other);

    is $long[2]->status, 429, 'its newest request yields to another level';

    my $newcomer = $nginx->queued('/flood/newcomer', worker => $other);

    is $long[1]->status, 429, 'and the next to another flow';
    like $long[1]->body, qr/"queue-full"/, 'as from a full queue';

    $backend->serve;
    is $_->status, 200, 'another is served'
        for $short, $long[0], $important, $newcomer;
};

subtest 'zones have seats of their own' => sub {
    my ($nginx, $backend) = start(
        workers => 2,
        http    => 'apf_zone a seats=1 {} apf_zone b seats=1 {}',
        server  =>
            'apf $arg_zone; location /named { apf a; proxy_pass http://backend; }'
    );

    my $holder = $nginx->running('/?zone=a');

    $nginx->queued('/named');
    is status_of($nginx, '/?zone=b'), 'PASSED',
        'a full zone does not delay another';
    $holder->respond;
    is $backend->take->target, '/named', 'a name and a variable reach one zone';
};

done_testing;
