# However a request ends, its seat comes back once. t/cancelling.t and
# t/redirects.t say more of departures and redirects.

use v5.36;
use lib 't/lib';
use APF::Usage qw(is_stopped);
use APF::Seats qw(seats_are_free);
use APF::Test;

use Time::HiRes qw(time);

my ($nginx, $backend) = start(
    tls   => 1,
    files => {
        'page.txt'  => 'a page',
        'page.html' => '<!--# include virtual="/included" -->',
    },
    http => <<~'END',
        apf_zone api   seats=1 max_wait=1h {}
        apf_zone hasty seats=1 max_wait=100ms {}
        proxy_cache_path cache keys_zone=cache:1m;
        upstream twice { server {{backend}} max_fails=0;
                         server {{backend}} max_fails=0; }
        END
    server => <<~'END');
        apf api;
        root {{dir}};

        location /page      { ssi on; }
        location /missing   { }
        location /hasty     { apf hasty; proxy_pass http://backend; }
        location /down      { proxy_pass http://{{address:nobody}}; }
        location /retried   { proxy_pass http://twice; }
        location /mirrored  { proxy_pass http://backend; mirror /copy; }
        location /copy      { proxy_pass http://backend/copy; }
        location /named     { try_files /none @app; }
        location /loop      { try_files /none /loop; }
        location @app       { proxy_pass http://backend; }
        location /closed    { return 444; }
        location /followed  { proxy_pass http://backend; post_action /after; }
        location /checked   { proxy_pass http://backend; post_action /guarded; }
        location /guarded   { auth_request /after; }

        location /after {
            proxy_pass http://backend/after;
            proxy_ignore_client_abort on;
        }

        location /slow {
            proxy_pass http://backend;
            proxy_read_timeout 20ms;
        }

        location /small {
            proxy_pass http://backend;
            client_max_body_size 1;
        }

        location /cached {
            proxy_pass http://backend;
            proxy_cache cache;
            proxy_cache_valid 1h;
        }

        location /intercepted {
            proxy_pass http://backend;
            proxy_intercept_errors on;
            error_page 404 /page.txt;
            error_page 503 = @app;
        }
        END

my %via;    # the options of the protocol under test

sub send_request ($target, %options) {
    return $nginx->request($target, %via, %options);
}

# The request waits for its seat first, as that is the longer way.
sub after_a_wait ($target, %options) {
    my $holder   = $nginx->running('/holder');
    my $response = $nginx->queued($target, %via, %options);

    $holder->respond;

    return $response;
}

sub answered ($target, %answer) {
    my $response = after_a_wait($target);

    $backend->take($target)->respond(%answer);

    return $response;
}

sub redirected ($target) {
    return answered('/redirected',
        headers => { 'X-Accel-Redirect' => $target });
}

# The worker sleeps through the events, and finds them all in one turn.
sub at_once ($events) {
    my ($worker) = $nginx->workers;

    kill STOP => $worker;
    wait_until('the worker to stop', sub { is_stopped($worker) });
    $events->();
    kill CONT => $worker;

    return;
}

sub leaves_before_post_action ($target) {
    my $holder = $nginx->running('/holder');

    $nginx->queued($target, %via)->abort;

    my $action = $backend->take('/after');

    $holder->respond;
    seats_are_free($nginx, 1, 'the action has no seat');
    ok !$action->is_closed, 'and is not disturbed';

    return $action->respond(status => 403);
}

my %ENDINGS = (
    'a file' => sub { is after_a_wait('/page.txt')->body, 'a page', 'is sent' },
    'a missing file' =>
        sub { is after_a_wait('/missing')->status, 404, 'is answered' },
    'a backend that is down' =>
        sub { is after_a_wait('/down')->status, 502, 'is answered' },
    'a backend that times out' =>
        sub { is after_a_wait('/slow')->status, 504, 'is answered' },
    'a loop of redirects' =>
        sub { is after_a_wait('/loop')->status, 500, 'is answered' },
    'a body that is too large' => sub {
        is send_request('/small', body => 'xx')->status, 413, 'is answered';
    },
    'an answer with no body' =>
        sub { is answered('/empty', status => 204)->status, 204, 'is answered' }
    ,
    'an error page that is a file' => sub {
        is answered('/intercepted', status => 404)->body, 'a page', 'is sent';
    },
    'an error page from the backend' => sub {
        my $response = answered('/intercepted', status => 503);

        $backend->take('/intercepted')->respond;
        is $response->status, 200, 'is sent';
    },
    'a named location' =>
        sub { is answered('/named')->status, 200, 'is answered' },
    'X-Accel-Redirect to a file' =>
        sub { is redirected('/page.txt')->body, 'a page', 'is sent' },
    'X-Accel-Redirect to a close' =>
        sub { is redirected('/closed')->status, 0, 'has no answer' },
    'a backend that closes at once' => sub {
        my $response = after_a_wait('/dropped');

        $backend->take('/dropped')->hang_up;
        is $response->status, 502, 'is answered';
    },
    'a backend that closes in its body' => sub {
        my $response = after_a_wait('/cut');

        $backend->take('/cut')->begin(chunked => 1)->stream('half')->hang_up;
        ok !$response->wait_for_end->is_complete, 'is cut short';
    },
    'a retry' => sub {
        my $response = after_a_wait('/retried');
        my $first    = $backend->take('/retried');

        $nginx->queued('/behind');
        $first->hang_up;
        is $backend->take->respond->target, '/retried', 'keeps the seat';
        is $response->status,               200,        'and is served';
        $backend->take('/behind')->respond;
    },
    'a mirror that outlasts the request' => sub {
        my $response = answered('/mirrored');
        my $copy     = $backend->take('/copy');

        seats_are_free($nginx, 1, 'holds no seat');
        $copy->respond;
        is $response->status, 200, 'is answered';
    },
    'a subrequest' => sub {
        my $response = after_a_wait('/page.html');

        $backend->take('/included')->respond(body => 'part');
        is $response->body, 'part', 'is included';
    },
    'a cache hit' => sub {
        my $target = '/cached/' . $backend->count;

        answered($target, body => 'kept')->wait_for_end;
        is after_a_wait($target)->body, 'kept', 'is sent';
    },
    'a client that leaves in its upload' => sub {
        my $target = '/upload/' . $backend->count;

        send_request(
            $target,
            method     => 'POST',
            unfinished => 1,
            headers    => { 'Content-Length' => 9 }
        )->abort;
        is $nginx->logged($target)->{apf_status}, q{}, 'was never admitted';
    },
    'a client that leaves in the answer' => sub {
        my $response = after_a_wait('/left');
        my $exchange = $backend->take('/left')->begin->stream('x' x 100_000);

        $response->wait_for_head->abort;
        ok $exchange->wait_for_close, 'closes the backend';
    },
    'a client that leaves as it is granted' => sub {
        for my $order ([ 0, 1 ], [ 1, 0 ]) {
            my $holder   = $nginx->running('/holder');
            my $response = $nginx->queued('/leaver', %via);
            my @events   = (sub { $holder->respond }, sub { $response->abort });

            at_once(sub { $_->() for @events[@$order] });
            seats_are_free($nginx, 1, 'leaves the seat');
        }
    },
    'a grant at the deadline' => sub {
        my $holder   = $nginx->running('/hasty/holder');
        my $response = $nginx->queued('/hasty/racer', %via);
        my $deadline = time + 0.1;

        at_once(sub {
            $holder->respond;
            wait_until('the deadline', sub { time > $deadline });
        });

        $backend->serve;
        like $response->status, qr/^(?:200|429)$/, 'has one answer';
        is send_request('/hasty/next')->status, 200, 'and leaves the seat';
    },
    'a waiter that leaves before a post_action' =>
        sub { leaves_before_post_action('/followed') },
    'a waiter that leaves before a post_action that stops early' =>
        sub { leaves_before_post_action('/checked') },
);

my %PROTOCOLS = (
    'HTTP/1.1' => {},
    'TLS'      => { tls => 1 },
    'HTTP/2'   => { h2  => 1, tls => 1 },
);

for my $ending (sort keys %ENDINGS) {
    for my $protocol (sort keys %PROTOCOLS) {
        subtest "$ending, over $protocol" => sub {
            %via = $PROTOCOLS{$protocol}->%*;
            $ENDINGS{$ending}->();
            seats_are_free($nginx, 1, 'the seat is back');
        };
    }
}

done_testing;
