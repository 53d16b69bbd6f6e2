# apf_forward_identity: what the backend is told about the caller.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Certificate qw(certificate);

my $ALICE  = '/O=staff/O=Acme, Inc./CN=alice';
my $TOLD   = 'x-remote-group=staff|Acme, Inc. x-remote-user=alice';
my @FORGED = map { $_ => 'forged' } qw(X-Remote-User X-Remote-Group
    x-remote-group X-REMOTE-GROUP X-Remote-Uid X-Remote-Extra-Scopes
    X_Remote_User x-remote_group X.Remote.User);

my ($nginx, $backend) = start(
    tls  => 1,
    http => <<~'END',
        apf_zone z seats=1 {}
        underscores_in_headers on;
        ignore_invalid_headers off;
        merge_slashes off;
        END
    server => <<~'END',
        apf z;
        apf_forward_identity on;

        location /off      { apf off; proxy_pass http://backend; }
        location /rewrite  { rewrite ^ /rewritten last; }
        location /try      { try_files /absent @named; }
        location /error    { error_page 403 = @named; deny all; }
        location @named    { proxy_pass http://backend; }
        location /auth     { auth_request /asked; proxy_pass http://backend; }
        location /mirror   { mirror /copy; proxy_pass http://backend; }
        location /disabled {
            apf_forward_identity off;
            proxy_pass http://backend;
        }
        location /named/ {
            location ~ (?s)^/named/(?<user>[^/]*)/(?<groups>.*) {
                apf_user $user;
                apf_groups $groups;
                proxy_pass http://backend;
            }
        }
        END
);

# Answers the request, and returns its identity headers in one line.
sub told ($exchange) {
    my @names = grep { /^x.remote./ } sort keys $exchange->{fields}->%*;

    $exchange->respond;

    return join q{ }, map { "$_=" . join q{|}, $exchange->headers($_) } @names;
}

sub forge ($target, @options) {
    $nginx->request($target, headers => \@FORGED, @options);

    return $backend->take;
}

subtest 'the backend gets the user, and a line for each group' => sub {
    is told(forge(q{/}, cert => $ALICE)),          $TOLD, 'from a certificate';
    is told(forge(q{/}, cert => $ALICE, h2 => 1)), $TOLD, 'over HTTP/2';
    is told(forge('/off', cert => $ALICE)),        $TOLD, 'under "apf off"';
    is told(forge('/named/bob/a,%20b,,')),
        'x-remote-group=a|b x-remote-user=bob', 'from apf_user and apf_groups';
};

subtest 'and nothing for an anonymous caller' => sub {
    is told(forge($_)), q{}, $_
        for qw(/ /off /named//staff /named/system:anonymous/staff);
    is told(forge(q{/}, cert => certificate($ALICE, self_signed => 1))), q{},
        'an unverified certificate';
};

subtest 'other headers pass, however many surround a forged one' => sub {
    my @headers  = map { ("X-Kept" => $_, 'X-Remote-Group' => $_) } 1 .. 50;
    my $exchange = forge(q{/}, headers => [ @headers, 'X-Remotely' => 'yes' ]);

    is_deeply [ $exchange->headers('X-Kept') ], [ 1 .. 50 ], 'in order';
    is told($exchange), 'x-remotely=yes', 'even one with a like name';
};

subtest 'a redirect neither revives nor repeats a header' => sub {
    for my $target (qw(/rewrite /try /error)) {
        is told(forge($target, cert => $ALICE)), $TOLD, $target;
        is told(forge($target)),                 q{},   "anonymous $target";
    }

    $nginx->request('/error', headers => \@FORGED, cert => $ALICE, body => 'b');
    is told($backend->take), $TOLD, 'with a body';
};

subtest 'a subrequest is told the same as its parent' => sub {
    for my $target (qw(/auth /mirror)) {
        is told(forge($target, cert => $ALICE)), $TOLD, $target;
        is told($backend->take),                 $TOLD, 'both requests';
        is told(forge($target)),                 q{},   "anonymous $target";
        is told($backend->take),                 q{},   'both requests';
    }
};

subtest 'a user that auth_request supplies through a map' => sub {
    my ($gate, $server) = start(
        http   => 'map $verified $who { default $verified; }',
        server => <<~'END');
            apf_user $who;
            auth_request_set $verified $upstream_http_x_user;

            location /on  { apf_forward_identity on; auth_request /on/check; proxy_pass http://backend; }
            location /off { apf_forward_identity on; auth_request /check; proxy_pass http://backend; }
            END

    for my $target (qw(/on /off)) {
        my $response = $gate->request($target, headers => \@FORGED);
        my $check    = $server->take;

        is $check->header('X-Remote-User'), undef,
            "$target: the check sees no forged header";
        $check->respond(headers => { 'X-User' => 'alice' });
        is $server->take($target)->header('X-Remote-User'), 'alice',
            'and the backend is told its answer';
    }
};

subtest 'a request that waited is told the same' => sub {
    my $held = $nginx->running('/held');

    $nginx->queued('/waits', headers => \@FORGED, cert => $ALICE);
    $held->respond;
    is told($backend->take), $TOLD, 'once';
};

subtest 'a name that a header cannot carry is refused' => sub {
    my $count     = $backend->count;
    my $injection = 'a%0D%0AX-Remote-Group:%20system:masters';

    is $nginx->request("/named/$_")->status, 400, $_
        for "$injection/", "bob/$injection", 'a%0Ab/', 'a%7F/', '%20admin/',
        'admin%09/';
    is $nginx->request(q{/}, cert => $_)->status, 400, 'in a certificate'
        for "/CN=a\r\nX-Remote-Group: b", '/O=system:masters /CN=a';

    is $backend->count, $count, 'the backend sees none of them';
    like $nginx->error_log, qr/cannot forward "a%0D%0AX-Remote-Group/,
        'the log says why, on one line';
};

subtest 'when off, it leaves the headers alone' => sub {
    my $exchange = forge('/disabled', cert => $ALICE);

    is $exchange->header('X-Remote-User'), 'forged',
        "the client's, not its own";
    $exchange->respond;
};

done_testing;
