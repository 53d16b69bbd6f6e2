package Bench::Gates;

# The module and its peers in front of a backend. Each returns an address, the
# status of a refusal, and servers that stop when the hash goes.

use v5.36;

use Exporter   qw(import);
use File::Temp ();

use APF::Loop    qw(free_address);
use APF::System  qw(write_file);
use Bench::Setup qw(listening nginx);

our @EXPORT_OK = qw(haproxy_gate nginx_gate);

# Options: location, configuration for it; and those of APF::Config.
sub nginx_gate ($backend, %options) {
    my $location = delete $options{location} // q{};

    my $nginx = nginx(
        workers => 2,
        %options,
        http => "upstream service { server $backend; keepalive 256; }\n"
            . ($options{http} // q{}),
        server => <<~"END")->start;
            location / {
                $location
                proxy_pass http://service;
                proxy_http_version 1.1;
                proxy_set_header Connection "";
            }
            END

    return { address => $nginx->address, refusal => 429, servers => $nginx };
}

sub haproxy_gate ($backend, $seats) {
    my $address = free_address();
    my $file    = File::Temp->new;

    write_file("$file", <<~"END");
        global
            maxconn 2000
        listen gate
            mode http
            bind $address
            option abortonclose
            http-reuse always
            timeout connect 10s
            timeout client 1m
            timeout server 1m
            timeout queue 15s
            server service $backend maxconn $seats
        END

    return {
        address => $address,
        refusal => 503,
        servers => listening($address, qw(/usr/sbin/haproxy -db -f), "$file"),
    };
}

1;
