# conf/kube-tokens.*: callers classified by their bearer tokens.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Find qw(find);
use JSON::PP   qw(encode_json);

use APF::Front qw(start_front start_mock_server why_no_njs);

plan skip_all => why_no_njs() if why_no_njs();

my $ANONYMOUS = 'system:anonymous global-default';
my $ROBOT     = 'robot service-accounts';
my %USERS     = (
    'secret-robot' => [ 'robot', 'staff',            'system:serviceaccounts' ],
    'secret-comma' => [ 'comma', 'a,system:masters', ' system:masters' ],
    'secret-alone' => ["Zo\x{eb}"],
    'secret-crowd' =>
        [ 'crowd', (map { "group-$_" } 1 .. 2000), 'system:nodes' ],
    'x' x 20_000 => ['long'],
);

my ($mock, $server) = start_mock_server();
my ($nginx, @reviews, @requests, $outage);

sub review ($exchange) {
    my $token = $exchange->header('Authorization') =~ s/^Bearer //r;
    my ($name, @groups) = ($USERS{$token} // [])->@*;
    my %user = (username => $name, @groups ? (groups => \@groups) : ());

    push @reviews, $exchange;

    return $exchange->respond(%$outage)      if $outage;
    return $exchange->respond(status => 401) if !$name;
    return $exchange->respond(
        status  => 201,
        headers => { 'Cache-Control' => 'no-cache, private' },
        body    => encode_json({ status => { userInfo => \%user } }),
    );
}

sub answer ($exchange) {
    return review($exchange) if $exchange->target =~ /selfsubjectreviews$/;

    push @requests, $exchange;
    return $exchange->respond;
}

$server->serve(\&answer);

sub restart (%edits) {
    (@reviews, @requests, $outage) = ();
    $nginx = start_front(server => $mock->address('tls'), edits => \%edits);

    return;
}

sub caller_of ($token, %options) {
    state $count = 0;

    my $target  = '/api?' . $count++;
    my @headers = (
        $token ? (Authorization => "Bearer $token") : (),
        ($options{headers} // [])->@*
    );

    $nginx->request($target, tls => 1, %options, headers => \@headers);

    my $entry = $nginx->logged($target);

    return $entry->{status} if $entry->{status} != 200;
    return "$entry->{apf_user} $entry->{apf_flowschema}";
}

subtest 'a token is reviewed once, and then known' => sub {
    restart();

    is caller_of('secret-robot', h2 => $_ % 2), $ROBOT, 'classified' for 1 .. 4;
    is @reviews,                                1,      'by one review';
    is $reviews[0]->method,                     'POST', 'which is posted';
    is decode_json($reviews[0]->body)->{kind},  'SelfSubjectReview', 'as JSON';

    is caller_of('secret-comma'), 'comma global-default',
        'a group cannot spell another';
    is caller_of('secret-alone'), "Zo\xc3\xab global-default", 'no groups';
    is caller_of('secret-crowd'), 'crowd system-nodes',        'many groups';
    is caller_of('x' x 20_000),   'long global-default',       'a long token';
};

subtest 'no file holds a token' => sub {
    my $text = q{};

    find(sub { $text .= read_file($_) if -f }, $nginx->dir);

    like $text,   qr/"username":"robot"/, 'the answers are on disk';
    unlike $text, qr/secret-/,            'the tokens are not';
};

subtest "a token's identity is not forwarded" => sub {
    restart();
    caller_of(undef, cert => '/CN=alice') for 1 .. 4;

    is caller_of(
        'secret-robot',
        body    => 'object',
        headers => [ 'Impersonate-User' => 'admin', 'X-Remote-Uid' => 'a' ]
        ),
        $ROBOT, 'classified';

    my ($review, $request) = ($reviews[-1], $requests[-1]);

    is $request->header('Authorization'), 'Bearer secret-robot', 'the token is';
    is $request->body,                    'object', 'and so is the body';
    is $request->header($_), undef, "the request has no $_"
        for qw(X-Remote-User X-Remote-Group X-Certificate);
    is $review->header($_), undef, "the review has no $_"
        for qw(Impersonate-User X-Remote-Uid X-Certificate);
};

subtest 'only a lone token is reviewed' => sub {
    restart();

    is caller_of(undef), $ANONYMOUS, 'no token';
    is caller_of('secret-robot', cert => '/CN=alice'), 'alice global-default',
        'a certificate comes first, as at the server';
    is $nginx->request("/_kube-tokens/$_", tls => 1)->status, 404,
        "$_ is internal"
        for qw(identify review);
    is @reviews, 0, 'no review';
};

subtest 'a token that the server does not vouch for is anonymous' => sub {
    restart();

    is caller_of('invented'), $ANONYMOUS, 'unknown' for 1, 2;
    is @reviews, 1, 'which is remembered too';

    $outage = { status => 500 };
    is caller_of('secret-robot'), $ANONYMOUS, 'a failed review';
    $outage = { status => 201, body => 'not JSON' };
    is caller_of('secret-comma'), $ANONYMOUS, 'an unreadable one';

    undef $outage;
    is caller_of('secret-robot'), $ROBOT, 'a failure is not remembered';
};

subtest 'callers wait for a slow review together, and may leave' => sub {
    restart();
    $server->hold;

    my @token =
        (tls => 1, headers => { Authorization => 'Bearer secret-robot' });
    my $first = $nginx->request('/api?first', @token);

    $server->take;

    my @others =
        map { $nginx->request("/api?at=$_", h2 => $_ % 2, @token) } 1 .. 6;

    $_->abort for splice @others, 4;
    $server->serve(\&answer);

    is $_->status, 200, 'served' for $first, @others;
    is $nginx->logged("/api?at=$_")->{apf_user}, 'robot', 'and known'
        for 1 .. 4;
    is @reviews, 1, 'by one review';

    $server->hold;
    my $leaver = $nginx->request(
        '/api?leaves',
        tls     => 1,
        h2      => 1,
        headers => { Authorization => 'Bearer secret-comma' }
    );

    $server->take;
    $leaver->abort;
    $server->serve(\&answer);
    is caller_of('secret-comma'), 'comma global-default',
        'even the one who asked';
};

subtest 'a review that never ends does not stop the request' => sub {
    restart(
        'kube-tokens.conf' => [ 'read_timeout 2s' => 'read_timeout 100ms' ]);
    $server->serve(
        sub ($exchange) { answer($exchange) if $exchange->method eq 'GET' });

    is caller_of('secret-robot'), $ANONYMOUS, 'which is anonymous';
    $server->serve(\&answer);
};

subtest 'invented tokens get a limited number of reviews' => sub {
    restart(
        'kube-tokens.conf' => [
            'rate=20r/s'  => 'rate=1r/m',
            'rate=200r/s' => 'rate=1r/m',
            'burst=200 '  => 'burst=4 ',
            'burst=1000 ' => 'burst=11 ',
        ]
    );

    caller_of('secret-robot');
    is caller_of("invented-$_"),  $ANONYMOUS, 'passed on' for 1 .. 10;
    is @reviews,                  5,          'from one address';
    is caller_of('secret-robot'), $ROBOT,     'a known token stays known';
    is caller_of('secret-comma', from => '127.0.0.2'), 'comma global-default',
        'and another address still gets reviews';

    caller_of("invented-$_", from => "127.0.0.$_") for 11 .. 30;
    is @reviews, 12, 'from all together';
};

subtest 'an expired answer stands in for a while, until it is revoked' => sub {
    my $expires = [ 'proxy_cache_valid 201 1m' => 'proxy_cache_valid 201 1s' ];
    my $is_reviewed_again = sub {
        my $count  = @reviews;
        my $caller = caller_of('secret-robot');

        return @reviews > $count && $caller;
    };

    restart(
        'kube-tokens-location.conf' => $expires,
        'kube-tokens.js'            => [ '= 600;' => '= 4;' ]
    );
    caller_of('secret-robot');

    $outage = { status => 429 };
    is wait_until('expiry', $is_reviewed_again), $ROBOT, 'while reviews fail';
    ok wait_until('old age', sub { caller_of('secret-robot') eq $ANONYMOUS }),
        'but not for good';

    undef $outage;
    is wait_until('a review', $is_reviewed_again), $ROBOT, 'renewed';

    $outage = { status => 401 };
    is wait_until('expiry', $is_reviewed_again), $ANONYMOUS, 'revoked';
};

done_testing;
