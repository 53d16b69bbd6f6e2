# When a body is read, for each gateway and each apf_request_buffering.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(gateways seat_comes_free seat_is_held start_gateways);
use APF::Test;

my $ONE_SEAT = 'seats=1 { apf_priority_level catch-all reject; }';
my $DAV      = 'location /dav/ { dav_methods PUT; create_full_put_path on; }';
my $STREAMED = join q{ },
    map { "${_}_request_buffering off;" } qw(proxy fastcgi uwsgi scgi);

my @FRAMINGS = qw(length chunked h2 h2-length);
my $HALF     = join q{}, map { "$_\n" } 1 .. 15_000;

# Sends half a body once nginx asks for it. Returns the response, and a function
# that sends the other half.
sub begin_upload ($nginx, $target, $framing) {
    my %headers = (
        $framing =~ /length/  ? ('Content-Length'    => 2 * length $HALF) : (),
        $framing eq 'chunked' ? ('Transfer-Encoding' => 'chunked')        : (),
    );

    if ($framing =~ /h2/) {
        my $response = $nginx->request(
            $target,
            h2         => 1,
            method     => 'PUT',
            headers    => \%headers,
            body       => $HALF,
            unfinished => 1
        );

        # Half is more than a window, which nginx opens only when it reads.
        wait_until('nginx to read', sub { !length $response->{unsent} });

        return ($response, sub { $response->client->upload($response, $HALF) });
    }

    my $response = $nginx->request(
        $target,
        method  => 'PUT',
        headers => { %headers, Expect => '100-continue' }
    );
    my ($half, $end) =
        $framing eq 'chunked'
        ? map { APF::Message::format_chunk($_) } $HALF, q{}
        : ($HALF, q{});

    wait_until('100 Continue', sub { $response->was_continued });
    $response->client->put($half);

    return ($response, sub { $response->client->put($half . $end) });
}

sub check_upload ($nginx, $gateway, $framing, $holds) {
    my $target = "/$gateway/$framing";
    my ($response, $finish) = begin_upload($nginx, $target, $framing);

    is seat_is_held($nginx), !!$holds,
        "$gateway, $framing: half a body holds " . ($holds ? 'a seat' : 'none');
    $finish->();

    if ($gateway eq 'dav') {
        is $response->status, 201, 'the rest is stored';
        ok read_file($nginx->dir . $target) eq $HALF x 2, 'unchanged';
    } else {
        my $exchange = $nginx->backend->take($target);

        ok $exchange->body eq $HALF x 2, 'all of it arrives';
        ok seat_is_held($nginx),         'with a seat';
        $exchange->respond;
        is $response->status, 200, 'and is answered';
    }

    return seat_comes_free($nginx);
}

# Each mode, and the gateways under which a slow body holds a seat.
for my $case (
    [ 'auto', q{},       qr/grpc/ ],
    [ 'auto', $STREAMED, qr/^(?!dav)/ ],
    [ 'on',   $STREAMED, qr/^$/ ],
    [ 'off',  q{},       qr/./ ],
    )
{
    my ($mode, $directives, $holding) = @$case;

    subtest "apf_request_buffering $mode; $directives" => sub {
        my ($nginx) = start_gateways($ONE_SEAT,
            "apf_request_buffering $mode; $directives $DAV");

        for my $gateway (gateways(), 'dav') {

            # CGI has no way to stream a body of unknown length.
            my $needs_length =
                $directives && $mode ne 'on' && $gateway =~ /cgi|wsgi/;

            # nginx 1.22 tells SCGI the length of what it has read so far.
            next if $needs_length && $gateway eq 'scgi';

            check_upload($nginx, $gateway, $_, scalar $gateway =~ $holding)
                for grep { !$needs_length || /length/ } @FRAMINGS;
        }
    };
}

subtest '"proxy_request_buffering off" still streams' => sub {
    my ($nginx, $backend) = start_gateways($ONE_SEAT, $STREAMED);

    for my $framing (@FRAMINGS) {
        my ($response) = begin_upload($nginx, "/$framing", $framing);
        my $exchange = $backend->take("/$framing");

        ok wait_until('half', sub { $exchange->body_so_far eq $HALF }),
            "$framing: the backend has the first half";
        $response->abort;
        ok seat_comes_free($nginx), 'and leaving frees the seat';
    }
};

subtest 'while the seat is taken' => sub {
    my ($nginx, $backend) = start_gateways('seats=1 {}',
        "$DAV location /streamed { $STREAMED proxy_pass http://backend; }");
    my $holder = $nginx->running('/holder');

    for my $framing (@FRAMINGS) {
        my $count = $nginx->queued_count;
        my ($response, $finish) = begin_upload($nginx, "/$framing", $framing);

        is $nginx->queued_count, $count, "$framing: half a body has no place";
        $finish->();
        $nginx->wait_for_log(qr/apf queued request/, $count + 1);
        $response->abort;
        is $nginx->logged("/$framing")->{apf_reason}, 'cancelled',
            'a whole one waits, and is seen to leave';
    }

    my $put      = $nginx->queued('/dav/small', method => 'PUT', body => 'x');
    my $streamed = $nginx->queued(
        '/streamed',
        method  => 'POST',
        headers => { 'Content-Length' => 1, Expect => '100-continue' }
    );

    ok !$streamed->was_continued,      'a streamed body is not asked for yet';
    ok !-e $nginx->dir . '/dav/small', 'nor a file stored';

    $holder->respond;
    is $put->status, 201, 'the file is stored in its turn';
    wait_until('100 Continue', sub { $streamed->was_continued });
    $streamed->client->put('x');
    is $backend->take('/streamed')->body, 'x', 'and the body asked for';
};

subtest 'a body that is not wanted' => sub {
    my ($nginx) = start_gateways($ONE_SEAT, <<~"END");
        $DAV
        location /streamed { $STREAMED proxy_pass http://backend; }
        location /small { client_max_body_size 100k; proxy_pass http://backend; }
        END

    for my $framing (qw(chunked h2)) {
        my ($response, $finish) = begin_upload($nginx, '/small', $framing);

        $finish->();
        is $response->status, 413, "$framing: too large a one gets 413";
    }

    $nginx->running('/holder');

    my $response = $nginx->request(
        '/streamed',
        method  => 'POST',
        headers => { 'Content-Length' => 1, Expect => '100-continue' }
    );

    is $response->status, 429, 'a streamed one is refused';
    ok !$response->was_continued, 'without being asked for';

    is $nginx->request('/dav/x', method => 'PUT', body => 'x')->status, 429,
        'a PUT is refused';
    ok wait_until('no file', sub { !(() = glob $nginx->dir . '/client_*/*') }),
        'and leaves no file behind';
};

done_testing;
