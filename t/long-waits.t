# A wait uses up none of nginx's own time-outs, and leaves the body whole.

use v5.36;
use lib 't/lib';
use APF::Test;

use Digest::MD5 qw(md5_hex);

my ($nginx, $backend) = start(
    tls  => 1,
    http => <<~'END',
        apf_zone api seats=1 max_wait=1h {}
        apf_zone clock seats=1 max_wait=2500ms {}
        END
    server => <<~'END');
        apf api;
        client_header_timeout 2s;
        client_body_timeout 2s;
        send_timeout 2s;
        keepalive_timeout 2s;
        proxy_connect_timeout 2s;
        proxy_send_timeout 2s;
        proxy_read_timeout 2s;

        location /holder { proxy_pass http://backend; proxy_read_timeout 1h; }

        location /clock {
            apf clock;
            proxy_pass http://backend;
            proxy_read_timeout 1h;
        }

        location /streamed {
            proxy_pass http://backend;
            proxy_http_version 1.1;
            proxy_request_buffering off;
        }
        END

my $body   = pack 'N*', 1 .. 100_000;
my $holder = $nginx->running('/holder');
my %responses;

for my $path (qw(/buffered /streamed)) {
    for my $via (qw(plain tls h2)) {
        $responses{"$path/$via"} =
            $nginx->queued("$path/$via", $via => 1, body => $body);
    }
}

$nginx->running('/clock');
is $nginx->request('/clock')->status, 429, 'more than each time-out passes';
$holder->respond;

for (keys %responses) {
    my $exchange = $backend->take;
    my $target   = $exchange->target;

    is md5_hex($exchange->body), md5_hex($body), "$target arrives whole";
    $exchange->respond;
    is $responses{$target}->status, 200, 'and is answered';
}

done_testing;
