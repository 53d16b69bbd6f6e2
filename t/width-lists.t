# A list takes a seat for each MiB that earlier replies have shown it to need.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(seat_comes_free);
use APF::Loop     qw(now);
use APF::Test;

use IO::Compress::Gzip qw(gzip);
use List::Util         qw(max);

my $MIB  = 2**20;
my $PODS = '/api/v1/pods';
my $JSON = { 'Content-Type' => 'application/json' };

sub cluster (%options) {
    my $zone = delete $options{zone} // 'seats=100 kubernetes=on {}';

    return start(%options,
              http => "apf_zone z $zone apf z; apf_user \$http_user;"
            . ' add_header Seats $apf_seats always; proxy_http_version 1.1;'
            . ' proxy_cache_path cache keys_zone=cache:1m;'
            . ' upstream twice { server {{backend}} max_fails=0;'
            . ' server {{backend}} max_fails=0; }');
}

sub json ($bytes) {
    return '{' . q{ } x ($bytes - 3) . "}\n";
}

sub compressed ($text) {
    gzip(\$text, \my $packed, Level => 1);

    return $packed;
}

# Returns the seats that it took. The reply is a size, or code that answers.
sub list ($nginx, $user, $target, $reply, %options) {
    my $headers = { User => $user, ($options{headers} // {})->%* };
    my ($exchange, $response) =
        $nginx->running($target, %options, headers => $headers);

    ref $reply
        ? $reply->($exchange)
        : $exchange->respond(body => json($reply), headers => $JSON);
    wait_until('the end of the list', sub { $response->is_over });

    return $response->header('Seats');
}

# What a list would take. An error teaches nothing.
sub price ($nginx, $user, $target = $PODS, %options) {
    return list($nginx, $user, $target, sub { shift->respond(status => 500) },
        %options);
}

sub in_pieces ($body, %options) {
    return sub ($exchange) {
        $exchange->begin(%options);
        $exchange->stream($_)
            for unpack('(a50000)*', substr $body, 0, -2),
            split //, substr $body, -2;
        $exchange->finish;
    };
}

for my $buffering (qw(on off)) {
    subtest "exactly 5 MiB is 5 seats, with buffering $buffering" => sub {
        my ($nginx) = cluster(server => "proxy_buffering $buffering;");
        my $body    = json(5 * $MIB);
        my $packed  = compressed($body);
        my $gzip    = { %$JSON, 'Content-Encoding' => 'gzip' };
        my %replies = (
            length  => length $body,
            chunked => in_pieces($body,   headers => $JSON, chunked => 1),
            closed  => in_pieces($body,   headers => $JSON),
            gzip    => in_pieces($packed, headers => $gzip, chunked => 1),
            zipped  => in_pieces($packed, headers => $gzip),
        );

        for my $kind (sort keys %replies) {
            is list($nginx, 'alice', "/api/v1/$kind", $replies{$kind}), 1,
                "$kind: one seat at first";
            is price($nginx, $_, "/api/v1/$kind"), 5, "$kind: then 5 for $_"
                for qw(alice bob);
        }

        list($nginx, 'alice', $PODS, 5 * $MIB + 1);
        is price($nginx, 'alice'), 6, 'one byte more is 6';
    };
}

subtest 'when the rule applies, and its cap' => sub {
    for (
        [ 1, 'seats=100 {}' ],
        [ 3, 'seats=20 kubernetes=on {}' ],
        [
            4,
            'seats=99 kubernetes=on { apf_priority_level catch-all hand_size=20; }'
        ],
        [ 2, 'seats=100 kubernetes=on {}', 'apf_seats 2;' ],
        [ 5, 'seats=100 kubernetes=on {}', 'apf_seats $arg_seats;' ],
        [ 5, 'seats=100 kubernetes=on {}', 'apf_hold header;' ],
        [ 5, 'seats=100 kubernetes=on backlog=50000 size=16m {}' ],
        )
    {
        my ($seats, $zone, $server) = @$_;
        my ($nginx) = cluster(zone => $zone, server => $server);

        list($nginx, 'alice', $PODS, 5 * $MIB);
        is price($nginx, 'alice'), $seats, "@$_";
    }
};

subtest 'all workers know it, through a reload and a death' => sub {
    my ($nginx) = cluster(workers => 2);
    my ($one, $other) = $nginx->workers;

    list($nginx, 'alice', $PODS, 5 * $MIB, worker => $one);
    is price($nginx, 'bob', $PODS, worker => $other), 5, 'another worker';
    $nginx->kill_worker($one);
    ok $nginx->reload, 'nginx reloads';
    is price($nginx, 'bob'), 5, 'a new worker';
    list($nginx, 'alice', $PODS, 7 * $MIB);
    is price($nginx, 'bob'), 7, 'which goes on learning';
};

subtest 'what does not mislead it' => sub {
    my ($nginx, $backend) = cluster(server => <<~'END');
        proxy_intercept_errors on;
        error_page 503 =200 /sorry;
        END

    my $half  = substr json(1000), 0, 500;
    my $typed = sub ($field, $value) {
        sub { shift->respond(headers => { $field => $value }) }
    };
    my $diverted = sub (%reply) {
        sub { shift->respond(%reply); $backend->take('/sorry')->respond }
    };
    my $protobuf = 'application/vnd.kubernetes.protobuf';
    my %cases    = (
        'an error'       => [ q{}, sub { shift->respond(status => 403) } ],
        'HEAD'           => [ q{}, 10, method => 'HEAD' ],
        'a page'         => [ '?limit=1',            10 ],
        'a last page'    => [ '?continue=x',         10 ],
        'no match'       => [ '?labelSelector=none', 10 ],
        'unknown coding' => [ q{}, $typed->('Content-Encoding', 'br') ],
        'an error page'  => [ q{}, $diverted->(status => 503) ],
        'cut at a close' => [ q{}, in_pieces($half, headers => $JSON) ],
        'a redirect'     =>
            [ q{}, $diverted->(headers => { 'X-Accel-Redirect' => '/sorry' }) ],
        'cut in a chunk' => [
            q{}, sub { shift->begin(chunked => 1)->stream($half)->half_close }
        ],
        'cut gzip' => [
            q{},
            in_pieces(
                substr(compressed(join q{ }, 1 .. 999), 0, 500),
                headers => { 'Content-Encoding' => 'gzip' }
            )
        ],
        'protobuf' => [
            q{},
            $typed->('Content-Type', $protobuf),
            headers => { Accept => $protobuf }
        ],
        map {
            $_ => [ q{}, 10, headers => { Accept => "application/json;as=$_" } ]
        } qw(Table PartialObjectMetadataList),
    );

    list($nginx, 'alice', $PODS, 5 * $MIB);

    for my $name (sort keys %cases) {
        my ($query, @rest) = $cases{$name}->@*;

        list($nginx, $_, "$PODS$query", @rest) for qw(alice bob);
        is_deeply [ map { price($nginx, $_) } qw(alice carol) ], [ 5, 5 ],
            $name;
    }

    my ($exchange, $response) =
        $nginx->running("$PODS?left", headers => { User => 'alice' });

    $exchange->begin(chunked => 1)->stream('x' x 100_000);
    $response->wait_for_head->abort;
    $nginx->logged("$PODS?left");
    is price($nginx, 'alice'), 5, 'a client that leaves';

    is price($nginx, 'bob', "$PODS?labelSelector=none"), 1,
        'a selector that matched nothing is cheap for who asked';
    is price($nginx, 'bob', "$PODS?$_"), 5, "$_ is no way round"
        for 'made=up', 'labelSelector=!made-up', 'limit=99999';
    is price($nginx, 'bob', "$PODS?fieldSelector=metadata.name=a"), 1,
        'one named object takes one seat';
};

subtest 'a location that error_page routes to' => sub {
    my ($nginx) = cluster(server => <<~'END');
        location /      { error_page 418 = @api; return 418; }
        location @api   { proxy_pass http://backend; }
        END

    list($nginx, 'alice', $PODS, 5 * $MIB);
    is price($nginx, 'alice'), 5, 'learns';
    list($nginx, 'alice', $PODS, 10);
    is price($nginx, 'alice'), 1, 'both ways';
};

subtest 'a cache hit teaches nothing' => sub {
    my ($nginx) = cluster(server => 'proxy_cache cache; proxy_cache_valid 1h;');

    list($nginx, 'alice', "$PODS?cached", 10);
    list($nginx, 'alice', $PODS,          5 * $MIB);
    is $nginx->request("$PODS?cached", headers => { User => $_ })->body,
        json(10), 'a hit'
        for qw(alice bob);
    is price($nginx, 'alice', "$PODS?fresh"), 5, 'the list is as wide';
};

subtest 'a collection shrinks' => sub {
    my ($nginx) = cluster();

    list($nginx, 'alice', $PODS, 5 * $MIB);
    list($nginx, 'alice', $PODS, 10) for 1 .. 5;
    is price($nginx, 'alice'), 1, 'at once for who saw it';
    is price($nginx, 'carol'), 5, 'on one word for nobody else';
    list($nginx, 'bob', $PODS, 10);
    is price($nginx, 'carol'), 1, 'on two for all';
};

subtest 'a watch is charged for its first events' => sub {
    my ($nginx) = cluster();
    my $watch = "$PODS?watch=true";

    list($nginx, 'alice', $PODS, 5 * $MIB);
    is price($nginx, 'bob', $watch), 5, 'from the start, as the list';
    is price($nginx, 'bob', "$watch&resourceVersion=7"), 1, 'from a version, 1';

    my $few  = "$watch&labelSelector=few";
    my $open = $nginx->running($few, headers => { User => 'bob' });

    $open->begin(chunked => 1)->stream("{}\n");
    ok wait_until('the burst to end',
        sub { price($nginx, 'bob', "$few&x") == 1 }),
        'a short burst makes the next like it cheap';
    $open->stream(json(7 * $MIB))->finish;
    $nginx->logged($few);
    is price($nginx, 'bob', $few), 1, 'later events do not count';
    is price($nginx, 'bob'), 5, 'and the list is as wide';
};

subtest 'a watch that ends during its first events' => sub {
    my ($nginx) = cluster();

    list($nginx, 'alice', "$PODS?watch=true", 2 * $MIB);
    is price($nginx, 'bob'), 2, 'is measured too';
};

subtest 'a watch whose first events are late' => sub {
    my ($nginx) = cluster(
        server => 'location = /probe { empty_gif; }',
        zone => 'seats=2 kubernetes=on { apf_priority_level catch-all reject; }'
    );

    list($nginx, 'alice', $PODS, 5 * $MIB);

    for my $query (q{}, '&labelSelector=a&sendInitialEvents=true') {
        my ($watch, $response) = $nginx->running("$PODS?watch=true$query");
        my $started = now();

        $watch->begin(chunked => 1);
        $response->wait_for_head;
        seat_comes_free($nginx);
        cmp_ok now() - $started, '>', 0.95, "waits for them: watch$query";
    }
};

sub outlast_a_second ($server) {
    my ($nginx) = cluster(server => $server);
    my $target = "$PODS?watch=true";

    list($nginx, 'alice', $PODS, 5 * $MIB);

    my $watch = $nginx->running($target, headers => { User => 'bob' });
    my ($started, $sent, $longest_pause) = (now(), now(), 0);

    $watch->begin(chunked => 1);
    wait_until(
        'more than a second of events',
        sub {
            my $previous = $sent;

            $sent = now();
            $watch->stream("{}\n");
            $longest_pause = max $longest_pause, now() - $previous;

            return now() - $started > 1.2;
        }
    );

    plan skip_all => 'this machine paused them' if $longest_pause > 0.03;

    return is price($nginx, 'bob', "$target&again"), 5, 'are not taken for all';
}

subtest
    "first events that outlast their second, $_" => \&outlast_a_second,
    $_
    for 'apf_dry_run off;', 'apf_dry_run on;';

subtest 'a reply of any bytes, however it is fetched' => sub {
    for my $server (
        'proxy_http_version 1.0;',
        'proxy_http_version 1.0; proxy_buffering off;',
        'proxy_cache cache; proxy_cache_valid 1h;',
        'gzip on; gzip_types *; ssi on; ssi_types *;',
        'location / { proxy_pass http://twice; proxy_next_upstream http_503; }',
        )
    {
        my ($nginx, $backend) = cluster(server => $server);

        for my $h2 (0, 1) {
            for my $chunked (0, 1) {
                my $target = "/api/v1/things$h2$chunked";
                my $reply  = in_pieces(
                    'x' x (5 * $MIB),
                    headers => $JSON,
                    chunked => $chunked
                );
                my $retry = sub {
                    shift->respond(status => 503);
                    $reply->($backend->take($target));
                };

                list(
                    $nginx, 'alice', $target,
                    $server =~ /twice/ ? $retry : $reply,
                    h2      => $h2,
                    headers => { 'Accept-Encoding' => 'gzip' }
                );
                is price($nginx, $_, "$target?$_"), 5,
                    "$server h2=$h2, chunked=$chunked, $_"
                    for qw(alice bob);
            }
        }
    }
};

done_testing;
