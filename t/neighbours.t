# Seats stay exact beside nginx's other ways to delay, split or store a request.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api   seats=1 max_wait=1h {}
        apf_zone other seats=1 max_wait=1h {}
        limit_req_zone all zone=rate:1m rate=20r/s;
        proxy_cache_path cache keys_zone=cache:1m;
        END
    server => <<~'END');
        apf api;
        root {{dir}};

        location /other { apf other; proxy_pass http://backend; }
        location @other { apf other; proxy_pass http://backend; }
        location @app   { proxy_pass http://backend; }

        location /paced {
            limit_req zone=rate burst=9;
            proxy_pass http://backend;
        }

        location /denied {
            auth_basic closed;
            auth_basic_user_file /dev/null;
            auth_delay 10ms;
            error_page 401 = @app;
        }

        location /sliced {
            slice 4;
            proxy_set_header Range $slice_range;
            proxy_pass http://backend;
        }

        location /cached {
            proxy_pass http://backend;
            proxy_cache cache;
            proxy_cache_lock on;
            proxy_cache_background_update on;
            proxy_cache_use_stale updating;
        }

        location /stored {
            proxy_pass http://backend;
            proxy_store {{dir}}/stored;
            aio threads;
            aio_write on;
        }

        location /matched {
            proxy_pass http://backend;
            proxy_cache cache;

            location /matched/same {
                proxy_pass http://backend;
                error_page 412 = @app;
            }

            location /matched/other {
                proxy_pass http://backend;
                error_page 412 = @other;
            }
        }

        location /impatient {
            proxy_pass http://backend;
            client_body_timeout 50ms;

            location /impatient/streamed {
                proxy_pass http://backend;
                proxy_request_buffering off;
            }
        }

        error_page 400 413 414 494 /other/error;
        END

my %via;

sub after_a_wait ($target, %options) {
    my $holder   = $nginx->running('/holder');
    my $response = $nginx->queued($target, %via, %options);

    $holder->respond;

    return $response;
}

# A filter ends this request while the backend still sends its answer.
sub unmatched ($target) {
    my ($exchange, $response) =
        $nginx->running($target, %via, headers => { 'If-Match' => '"none"' });

    $exchange->begin->stream('half');

    return $response;
}

my %CASES = (
    'limit_req' => sub {
        $nginx->running('/holder');

        my @responses = map { $nginx->queued('/paced', %via) } 1 .. 3;

        $backend->serve;
        is $_->status, 200, 'a delayed request waits, and is served'
            for @responses;
    },
    'auth_delay' => sub {
        my $response = after_a_wait('/denied');

        $backend->take('/denied')->respond(body => 'log in');
        is $response->body, 'log in', 'its error page waits, and is served';
    },
    'slice' => sub {
        my $response = after_a_wait('/sliced');

        $backend->take('/sliced')->respond(
            status  => 206,
            body    => 'abcd',
            headers => { 'Content-Range' => "bytes $_/8" }
        ) for '0-3', '4-7';
        is $response->body, 'abcdabcd', 'the parts are joined';
    },
    'a background update' => sub {
        my $target = '/cached/' . $backend->count;
        my ($exchange, $response) = $nginx->running($target, %via);

        $exchange->respond(
            body    => 'old',
            headers => { 'X-Accel-Expires' => '@1' }
        );
        $response->wait_for_end;
        is after_a_wait($target)->body, 'old', 'the stale answer is sent';

        my $update = $backend->take($target);

        seats_are_free($nginx, 1, 'the update has no seat');
        $update->respond;
    },
    'proxy_store in threads' => sub {
        my $response = after_a_wait('/stored');

        $backend->take('/stored')->respond(body => 'x' x 500_000);
        is length $response->body, 500_000, 'the answer is whole';

        $response = after_a_wait('/stored');
        my $exchange = $backend->take('/stored')->begin->stream('x' x 500_000);
        $response->wait_for_head->abort;
        $exchange->stream('x' x 500_000)->finish;
    },
    'a filter that fails' =>
        sub { is unmatched('/matched')->status, 412, 'is answered' },
    'a filter that fails, to an error page' => sub {
        my $response = unmatched('/matched/same');

        $backend->take('/matched/same')->respond(body => 'page');
        is $response->status, 200, 'is answered';
    },
    'a filter that fails, to an error page that waits' => sub {
        my $holder   = $nginx->running('/other');
        my $count    = $nginx->queued_count;
        my $response = unmatched('/matched/other');

        $nginx->wait_for_log(qr/apf queued request/, $count + 1);
        seats_are_free($nginx, 1, 'the first seat is back');
        $holder->respond;
        $backend->serve;
        is $response->status, 200, 'is answered';
    },
    'client_body_timeout' => sub {
        for my $target (qw(/impatient /impatient/streamed)) {
            my $response = $nginx->request(
                $target, %via,
                method     => 'POST',
                unfinished => 1,
                headers    => { 'Content-Length' => 9 }
            );

            is $response->wait_for_end->status, 0, "closes $target";
        }
    },
);

for my $case (sort keys %CASES) {
    for my $protocol (qw(plain h2)) {
        subtest "$case, $protocol" => sub {
            %via = ($protocol => 1);
            $CASES{$case}->();
            seats_are_free($nginx, 1, 'the seat is back');
        };
    }
}

subtest 'pipelined requests' => sub {
    $nginx->running('/holder');

    my $client    = $nginx->client;
    my @responses = map { $client->request("/$_", body => $_) } 1 .. 3;

    $nginx->wait_for_log(qr{apf queued request.*"POST /1 });
    $backend->serve(sub ($e) {
        $e->respond(body => $e->target);
    });
    is join(q{ }, map { $_->body } @responses), '/1 /2 /3', 'are in order';
    seats_are_free($nginx, 1, 'the seat is back');
};

my $POST      = "POST / HTTP/1.1\r\nHost: a\r\n";
my %MALFORMED = (
    'no request line' => "\x01\r\n",
    'no host'         => "GET / HTTP/1.1\r\n\r\n",
    'a long target'   => 'GET /' . 'x' x 9000,
    'a long header'   => $POST . 'A: ' . 'x' x 9000,
    'a long body'     => $POST . "Content-Length: 99999999\r\n\r\nabc",
    'a bad chunk'     => $POST . "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
);

for my $fault (sort keys %MALFORMED) {
    subtest "the error page for $fault" => sub {
        my $holder = $nginx->running('/other');
        my $count  = $nginx->queued_count;
        my $client = $nginx->client;

        $client->put($MALFORMED{$fault});
        $nginx->wait_for_log(qr/apf queued request/, $count + 1);
        $holder->respond;
        $backend->take('/other/error')->respond;
        seats_are_free(
            $nginx, 1,
            'waits, and gives its seat back',
            path => '/other'
        );
    };
}

done_testing;
