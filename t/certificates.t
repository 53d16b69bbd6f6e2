# Who a client certificate says the caller is.

use v5.36;
use lib 't/lib';
use APF::Test;

use IO::Socket::SSL;

use APF::Certificate qw(certificate);
use APF::Client;

my $ALICE     = '/O=staff/CN=alice';
my $ANONYMOUS = 'system:anonymous guests';

my $stranger = certificate('/O=staff/CN=stranger', self_signed => 1);

my ($nginx, $backend) = start(
    tls  => 1,
    http => <<~"END",
        apf_zone z seats=10 {
            apf_flowschema staff  level=catch-all group=staff;
            apf_flowschema comma  level=catch-all "group=~Acme. Inc[.]";
            apf_flowschema member level=catch-all group=system:authenticated;
            apf_flowschema guests level=catch-all group=system:unauthenticated;
        }

        apf z;
        add_header X-Caller "\$apf_user \$apf_flowschema";
        add_header X-Resumed \$ssl_session_reused;

        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_session_cache shared:sessions:1m;
        ssl_certificate {{server_crt}};
        ssl_certificate_key {{server_key}};

        server {
            listen {{address:named}} ssl;
            server_name lax.test;
            ssl_client_certificate $stranger.crt;
            ssl_verify_client optional;
            location / { proxy_pass http://backend; }
        }
        server {
            listen {{address:named}} ssl;
            server_name strict.test;
            ssl_client_certificate {{ca_crt}};
            ssl_verify_client optional;
            location / { proxy_pass http://backend; }
        }
        server {
            listen {{address:named}} ssl;
            server_name open.test;
            location / { proxy_pass http://backend; }
        }
        END
    server => <<~'END',
        location /user   { apf_user bob; proxy_pass http://backend; }
        location /groups { apf_groups ""; proxy_pass http://backend; }
        END
);

$backend->serve;

sub caller_of (%options) {
    my $response = $nginx->request($options{target} // q{/}, %options);

    return $response->header('X-Caller') // $response->status;
}

# Connections made with one context resume each other's sessions.
sub context ($stem, $version) {
    return IO::Socket::SSL::SSL_Context->new(
        SSL_verify_mode        => 0,
        SSL_version            => $version,
        SSL_session_cache_size => 4,
        SSL_cert_file          => "$stem.crt",
        SSL_key_file           => "$stem.key",
    );
}

sub dial ($context, $to, $server_name) {
    return APF::Client->dial(
        $nginx->address($to),
        tls => {
            SSL_reuse_ctx   => $context,
            SSL_hostname    => $server_name,
            SSL_session_key => 'the same'
        }
    );
}

subtest 'CN is the user, and each O a group' => sub {
    is caller_of(cert => $ALICE),                  'alice staff',  'one O';
    is caller_of(cert => '/CN=alice'),             'alice member', 'none';
    is caller_of(cert => '/O=a/O=staff/O=b/CN=c'), 'c staff',      'several';
    is caller_of(cert => '/O=a+O=staff/CN=c'), 'c staff',  'several in one RDN';
    is caller_of(cert => '/OU=staff/CN=c'),    'c member', 'OU is no group';
    is caller_of(cert => '/CN=first/CN=last'), 'last member', 'the last CN';
};

subtest 'escaped names are read as they were issued' => sub {
    is caller_of(cert => '/O=Acme, Inc./CN=Doe, Jo'), 'Doe, Jo comma', 'commas';
    is caller_of(cert => '/CN=a,O=staff'), 'a,O=staff member',
        'a name cannot spell a group';
    is caller_of(cert => '/O=a,staff/CN=b'), 'b member', 'nor a group two';
    is caller_of(cert => '/CN=#a\+"b"<c>;\\\\'), '#a+"b"<c>;\\ member',
        'punctuation';
    is caller_of(cert => "/CN=Zo\xc3\xab"), "Zo\xc3\xab member", 'UTF-8';
};

subtest 'a caller whom nginx has not verified is anonymous' => sub {
    is caller_of(), $ANONYMOUS, 'no TLS';
    is caller_of(tls  => 1),                  $ANONYMOUS, 'no certificate';
    is caller_of(cert => $stranger),          $ANONYMOUS, 'self-signed';
    is caller_of(cert => '/O=staff'),         $ANONYMOUS, 'no CN';
    is caller_of(cert => $stranger, h2 => 1), $ANONYMOUS, 'over HTTP/2';
};

for my $h2 (0, 1) {
    subtest 'a connection keeps its caller over HTTP/' . ($h2 ? 2 : 1) => sub {
        my $alice = $nginx->client(cert => $ALICE,      h2 => $h2);
        my $carol = $nginx->client(cert => '/CN=carol', h2 => $h2);

        for (1, 2) {
            is caller_of(client => $alice), 'alice staff',  'one connection';
            is caller_of(client => $carol), 'carol member', 'another';
            is caller_of(client => $alice, target => '/user'), 'bob staff',
                'apf_user replaces the name, for one request';
            is caller_of(client => $alice, target => '/groups'), 'alice member',
                'apf_groups the groups';
        }
    };
}

for my $version (qw(TLSv1_2 TLSv1_3)) {
    subtest "a resumed $version session is the same caller" => sub {
        for my $case ([ certificate($ALICE), 'alice staff' ],
            [ $stranger, $ANONYMOUS ])
        {
            my ($stem, $caller) = @$case;
            my $context = context($stem, $version);

            for my $resumed (qw(. r)) {
                my $response = dial($context, tls => q{})->request(q{/});

                is $response->header('X-Resumed'), $resumed,
                    "resumed: $resumed";
                is $response->header('X-Caller'), $caller, $caller;
            }
        }
    };

    subtest "under $version one server's trust is not another's" => sub {
        for my $name ('lax.test', q{}) {
            my $client = dial(context($stranger, $version), named => $name);

            is caller_of(client => $client, host => 'lax.test'),
                'stranger staff',
                'the server that verified the certificate knows the caller';
            is caller_of(client => $client, host => 'open.test'), $ANONYMOUS,
                'one that asks for none does not';
            like caller_of(client => $client, host => 'strict.test'),
                qr/^(?:421|$ANONYMOUS)$/, 'nor does one with another authority';
        }
    };

    subtest "a $version session carries no trust to another server" => sub {
        for my $name ('lax.test', q{}) {
            for my $host (qw(strict.test open.test)) {
                my $context = context($stranger, $version);
                my $visit   = sub ($server_name, $to) {
                    my $client = eval { dial($context, named => $server_name) };

                    return $client
                        ? caller_of(client => $client, host => $to)
                        : $@;
                };

                is $visit->($name, 'lax.test'), 'stranger staff',
                    "it serves under the name \"$name\""
                    for 1, 2;
                like $visit->($host, $host),
                    qr/^(?:400|421|$ANONYMOUS)$|alert access denied/,
                    "and earns nothing at $host"
                    for 1, 2;
            }
        }
    };
}

done_testing;
