# With "*_ignore_client_abort on", a backend keeps its seat until it is done.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(seat_comes_free seat_is_held start_gateways);
use APF::Test;
use IO::Socket::INET;

my $ONE_SEAT = 'seats=1 { apf_priority_level catch-all reject; }';
my @GATEWAYS = qw(fastcgi uwsgi scgi);
my $LINE     = 'x' x 50_000 . "\n";

sub for_all ($setting) {
    return join q{ }, map { "${_}_$setting;" } 'proxy', @GATEWAYS;
}

sub start_ignoring ($server = q{}) {
    return start_gateways($ONE_SEAT,
        for_all('ignore_client_abort on') . $server);
}

# Returns the backend's exchange, once nginx has given the request up.
sub abandoned ($nginx, $target, %options) {
    my ($exchange, $response) = $nginx->running($target, %options);

    $response->abort if $options{early};
    $exchange->begin(headers => $options{answer})->stream($LINE);
    $response->wait_for_head->abort if !$options{early};

    wait_until(
        'nginx to miss the client',
        sub {
            $exchange->stream($LINE);
            grep { $_->{request_uri} eq $target } $nginx->access_log;
        }
    );

    return $exchange;
}

sub holds_to_the_end ($nginx, $exchange, $name) {
    ok seat_is_held($nginx), "$name: the seat is kept";
    $exchange->stream($LINE x 20)->finish;

    return ok seat_comes_free($nginx), 'until the backend is done';
}

for my $server (for_all('buffering on'),
    for_all('buffering off') . 'fastcgi_keep_conn on;')
{
    my ($nginx) = start_ignoring($server);

    for my $gateway (@GATEWAYS) {
        for my $case ([ 0, 0 ], [ 0, 1 ], [ 1, 0 ], [ 1, 1 ]) {
            my ($h2, $early) = @$case;
            my $target = "/$gateway/?h2=$h2&early=$early";

            holds_to_the_end($nginx,
                abandoned($nginx, $target, h2 => $h2, early => $early),
                $target);
        }
    }
}

subtest 'a HEAD, which nginx ends at the header' => sub {
    my ($nginx) = start_ignoring();
    my ($exchange, $response) = $nginx->running('/fastcgi/', method => 'HEAD');

    $exchange->begin->stream($LINE);
    is $response->status, 200, 'is answered at once';
    $nginx->logged('/fastcgi/');
    holds_to_the_end($nginx, $exchange, 'its script runs on');
};

subtest 'a range, which a filter ends at the header' => sub {
    my ($nginx) = start_ignoring('fastcgi_force_ranges on;');
    my ($exchange, $response) =
        $nginx->running('/fastcgi/', headers => { Range => 'bytes=9999999-' });

    $exchange->begin(headers => { 'Content-Length' => 21 * length $LINE });
    $exchange->stream($LINE);
    is $response->status, 416, 'is answered at once';
    $nginx->logged('/fastcgi/');
    holds_to_the_end($nginx, $exchange, 'its script runs on');
};

subtest 'an HTTP server that does not look for its client' => sub {
    my $server = IO::Socket::INET->new(
        LocalAddr => '127.0.0.1',
        Listen    => 1,
        Blocking  => 0
    );
    my ($nginx) =
        start_ignoring('location /deaf { proxy_pass http://127.0.0.1:'
            . $server->sockport
            . '; }');

    $nginx->request('/deaf', method => 'HEAD');

    my $socket = wait_until('a connection', sub { $server->accept });

    syswrite $socket, "HTTP/1.0 200 OK\r\n\r\n";
    $nginx->logged('/deaf');
    ok seat_is_held($nginx), 'keeps the seat';
    close $socket;
    ok seat_comes_free($nginx), 'until it closes';
};

subtest 'what has no end is cut off' => sub {
    my ($nginx) = start_ignoring();

    abandoned($nginx, '/fastcgi/',
        answer => { 'Content-Type' => 'text/event-stream' });
    ok !seat_is_held($nginx), 'an event stream at once';

    ($nginx) = start_ignoring('fastcgi_read_timeout 500ms;');

    my $exchange = abandoned($nginx, '/fastcgi/');

    ok wait_until('a free seat',
        sub { $exchange->stream("x\n"); !seat_is_held($nginx) }),
        'any other after the read timeout, although it writes on';
};

subtest 'through a reload' => sub {
    my ($nginx) = start_ignoring();
    my $exchange = abandoned($nginx, '/fastcgi/');

    $nginx->reload;
    holds_to_the_end($nginx, $exchange, 'in the old worker');
    ok wait_until('its exit', sub { !$nginx->draining_workers }), 'which exits';
};

subtest 'until worker_shutdown_timeout' => sub {
    my ($nginx) = start_ignoring();

    $nginx->reload(main => 'worker_shutdown_timeout 100ms;');
    abandoned($nginx, '/fastcgi/');
    $nginx->reload;
    ok seat_comes_free($nginx), 'which frees the seat';
    ok wait_until('its exit', sub { !$nginx->draining_workers }),
        'and ends the worker';
};

done_testing;
