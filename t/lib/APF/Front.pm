package APF::Front;

# conf/kube-apiserver.conf, with a test's addresses and certificates.
#
# TEST_NJS_MODULE names njs for an nginx that is not Debian's.

use v5.36;

use Exporter qw(import);

use APF::Certificate qw(certificate);
use APF::Config      qw(conf_file);
use APF::Nginx;

our @EXPORT_OK =
    qw(front_proxy_certificate start_front start_mock_server why_no_njs);

my $PKI = '/etc/kubernetes/pki';

sub _njs_module () {
    my $is_debian =
        ($ENV{TEST_NGINX_BINARY} // '/usr/sbin/nginx') eq '/usr/sbin/nginx';

    return $ENV{TEST_NJS_MODULE}
        // ($is_debian && '/usr/lib/nginx/modules/ngx_http_js_module.so');
}

# A reason to skip, or false.
sub why_no_njs () {
    return !_njs_module()
        && "Debian's njs loads only into Debian's nginx: set TEST_NJS_MODULE";
}

# Its own authority, since a server must not take it for a user's.
sub front_proxy_certificate () {
    return certificate('/CN=front-proxy-client', self_signed => 1);
}

# Returns an APF::Nginx that listens on its address named tls. Options:
#
#     server   the address of kube-apiserver
#     backend  the APF::Backend that plays it, if any
#     tokens   false to leave out njs, as is the default where there is none
#     edits    for a file's name, strings each followed by its replacement
sub start_front (%options) {
    my $proxy = front_proxy_certificate();
    my $njs   = 'load_module modules/ngx_http_js_module.so;';
    my %edits = (
        'kube-apiserver.conf' => [
            'listen 8443'    => 'listen {{address:tls}}',
            '127.0.0.1:6443' => $options{server},
            'user www-data;' => q{},
            'error_log /var/log/nginx/error.log warn;' => q{},
            'worker_processes auto'                    => 'worker_processes 2',
            'worker_rlimit_nofile 65536;'              => q{},
            'worker_connections 16384'  => 'worker_connections 1024',
            'proxy_ssl_name kubernetes' => 'proxy_ssl_name localhost',
            "$PKI/ca.crt"               => '{{ca_crt}}',
            "$PKI/apiserver"            => certificate('/CN=localhost'),
            "$PKI/front-proxy-client"   => $proxy,
            $options{tokens} // !why_no_njs()
            ? ($njs => 'load_module ' . _njs_module() . ';')
            : map { $_ => q{} } $njs,
            'include kube-tokens.conf;',
            'include kube-tokens-location.conf;',
        ],
        'kube-tokens.conf' => [
            '127.0.0.1:8444' => '{{address:reviews}}',
            '/var/cache/'    => '{{dir}}/',
        ],
        map { $_ => [] }
            qw(kube-tokens-location.conf kube-tokens.js kubernetes.yaml
            tiered.yaml),
    );

    my %files = map {
        $_ => conf_file($_, $edits{$_}->@*, ($options{edits}{$_} // [])->@*)
    } keys %edits;

    my $config = delete $files{'kube-apiserver.conf'};

    return APF::Nginx->new(
        config  => $config,
        files   => \%files,
        backend => $options{backend}
    )->start;
}

# A server with TLS: returns an nginx that listens on its address named tls, and
# the backend behind it, to which X-Certificate names the peer's certificate.
sub start_mock_server () {
    my $nginx = APF::Nginx->new(config => <<~'END')->start;
        server {
            listen {{address:tls}} ssl backlog=4096;
            ssl_certificate {{server_crt}};
            ssl_certificate_key {{server_key}};
            ssl_verify_client optional_no_ca;
            large_client_header_buffers 4 32k;

            location / {
                proxy_pass http://{{backend}};
                proxy_http_version 1.1;
                proxy_buffering off;
                proxy_set_header Upgrade $http_upgrade;
                proxy_set_header Connection $http_connection;
                proxy_set_header X-Certificate $ssl_client_s_dn;
            }
        }
        END

    return ($nginx, $nginx->backend);
}

1;
