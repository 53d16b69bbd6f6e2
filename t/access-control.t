# The module never changes who has access, and limits all who have it.

use v5.36;
use lib 't/lib';
use APF::Test;

use MIME::Base64 qw(encode_base64);

my %CHECKS = (
    basic   => 'auth_basic realm; auth_basic_user_file {{dir}}/users;',
    request => 'auth_request /auth;',
    address => 'allow 127.0.0.2; deny all;',
);

my %PASSWORDS = (none => undef, right => 'secret', wrong => 'guess');

# A location for each way to combine the checks.
my @PATHS = glob '/{any,all}/{basic,-}/{request,-}/{address,-}/';

my $SERVER = join "\n", (map { location($_) } @PATHS), <<~'END';
    location = /auth {
        if ($http_token != right) { return 403; }
        return 204;
    }
    END

sub location ($path) {
    my (undef, $satisfy, @checks) = split m{/}, $path;

    return
        "location $path { satisfy $satisfy; proxy_pass http://backend;"
        . join(q{}, map { $CHECKS{$_} // q{} } @checks) . '}';
}

sub gate (%options) {
    return start(
        files  => { users => "alice:{PLAIN}secret\n" },
        server => $SERVER,
        %options
    );
}

# The status for each location and each caller.
sub verdicts ($nginx) {
    my %verdicts;

    for my $caller (glob '{none,right,wrong}+{right,wrong}+127.0.0.{1,2}') {
        my ($password, $token, $from) = split /\+/, $caller;
        my $client  = $nginx->client(from => $from);
        my %headers = (Token => $token);

        $headers{Authorization} =
            'Basic ' . encode_base64("alice:$PASSWORDS{$password}", q{})
            if $PASSWORDS{$password};

        $verdicts{"$_ $caller"} =
            $client->request($_, headers => \%headers)->wait_for_end->status
            for @PATHS;
    }

    return \%verdicts;
}

my $expected = do {
    my ($nginx, $backend) = gate(module => 0);

    $backend->serve;
    verdicts($nginx);
};

is_deeply [ sort keys %{ { reverse %$expected } } ], [ 200, 401, 403 ],
    'without the module there are verdicts of each kind';

subtest 'they are the same with the module' => sub {
    my ($nginx, $backend) = gate(http => <<~'END');
        apf_zone api seats=1 { apf_priority_level catch-all reject; }
        apf api;
        END

    $backend->serve;
    is_deeply verdicts($nginx), $expected, 'when it is idle';

    $backend->hold;
    $nginx->running('/holder');

    my $count = $backend->count;

    is_deeply verdicts($nginx),
        { map { $_ => $expected->{$_} =~ s/200/429/r } keys %$expected },
        'when it is full, but that those allowed are refused';
    is $backend->count, $count, 'and none gets past';
};

subtest 'auth_request says who calls' => sub {
    my ($nginx, $backend) = start(
        http => <<~'END',
            apf_zone api seats=2 {
                apf_priority_level catch-all lendable=0%;
                apf_priority_level staff;
                apf_flowschema staff level=staff group=staff;
            }
            END
        server => <<~'END');
            location / {
                satisfy any;
                allow 127.0.0.2;
                auth_request /auth;
                auth_request_set $user   $upstream_http_user;
                auth_request_set $groups $upstream_http_groups;

                apf api;
                apf_user $user;
                apf_groups $groups;
                proxy_pass http://backend;
            }
            location = /auth { proxy_pass http://backend; }
            END

    my %identity = (User => 'alice', Groups => 'guests,staff');

    $nginx->request('/first');
    $backend->take('/auth')->respond(headers => \%identity);

    my $first = $backend->take('/first');

    $nginx->request('/second');
    $backend->take('/auth')->respond(headers => \%identity);
    $nginx->wait_for_log(qr/apf queued request: level "staff"/);
    $backend->serve;
    is_deeply [ $nginx->logged('/second')->@{qw(apf_user apf_status)} ],
        [qw(alice DELAYED)], 'for the level and the flow';

    $nginx->request('/claim', from => '127.0.0.2', headers => \%identity);
    is_deeply [ $nginx->logged('/claim')->@{qw(apf_user apf_flowschema)} ],
        [qw(system:anonymous catch-all)], 'a caller that skips it is nobody';
};

done_testing;
