package APF::Gateways;

# An nginx with every way to reach a backend. Each of gateways() is the first
# segment of a path, and leads to the same APF::Backend.

use v5.36;

use Exporter qw(import);

use APF::Backend;
use APF::Loop qw(wait_until);
use APF::Nginx;
use APF::Peer;
use APF::System qw(project_path);

our @EXPORT_OK = qw(gateways seat_comes_free seat_is_held start_gateways);

sub gateways () {
    return qw(proxy variable if limit_except try_files grpc fastcgi uwsgi scgi);
}

# Takes the text of zone "api", and more for the server.
sub start_gateways ($zone, $server = q{}) {
    my $backend = APF::Backend->new;
    my $php     = APF::Peer->php_fpm($backend);
    my $uwsgi   = APF::Peer->uwsgi($backend);
    my $nginx   = APF::Nginx->new(
        backend => $backend,
        events  => 'worker_connections 2048;',
        http    => <<~"END",
            apf_zone api $zone

            proxy_http_version 1.1;
            proxy_set_header Upgrade \$http_upgrade;

            server {
                listen {{address:bridge}} http2;
                proxy_buffering off;
                proxy_request_buffering off;
                access_log off;
                location / { proxy_pass http://backend; }
            }
            END
        server => _locations($php, $uwsgi) . $server,
    );

    $nginx->{peers} = [ $php, $uwsgi ];

    return ($nginx->start, $backend);
}

sub _locations ($php, $uwsgi) {
    my $parameters = q{};

    for my $name (qw(request_method request_uri remote_addr),
        qw(server_port server_protocol))
    {
        $parameters .= "${_}_param \U$name\E \$$name;\n"
            for qw(fastcgi uwsgi scgi);
    }

    return $parameters . <<~"END";
        apf api;
        fastcgi_param CONTENT_LENGTH \$content_length;
        uwsgi_param CONTENT_LENGTH \$content_length;
        root {{dir}};
        fastcgi_param SCRIPT_FILENAME "@{[ project_path('t/peers/relay.php') ]}";
        uwsgi_modifier1 5;

        location = /probe      { empty_gif; }
        location /variable/    { set \$to backend; proxy_pass http://\$to; }
        location /if/          { if (\$uri) { proxy_pass http://backend; } }
        location /limit_except/ {
            limit_except DELETE { allow all; }
            proxy_pass http://backend;
        }
        location /try_files/   { try_files /none \@backend; }
        location \@backend     { proxy_pass http://backend; }
        location /grpc/        { grpc_pass {{address:bridge}}; }
        location /fastcgi/     { fastcgi_pass @{[ $php->address ]}; }
        location /uwsgi/       { uwsgi_pass @{[ $uwsgi->address ]}; }
        location /scgi/        { scgi_pass @{[ $uwsgi->address('scgi') ]}; }
        END
}

# These two are for a zone of one seat that refuses, at once or soon.
sub seat_is_held ($nginx) {
    return $nginx->request('/probe')->wait_for_end->status == 429;
}

sub seat_comes_free ($nginx) {
    return wait_until('a free seat', sub { !seat_is_held($nginx) });
}

1;
