# A worker renders a refusal once, so a filter must change only its own copy.

use v5.36;
use lib 't/lib';
use APF::Test;

use IO::Uncompress::Gunzip qw(gunzip);

my ($nginx) = start(
    http => <<~'END',
        apf_zone api seats=1 { apf_priority_level catch-all reject; }
        charset_map one other { 53 5A; }
        END
    server => <<~'END');
        apf api;

        location /charset {
            source_charset one;
            charset other;
            charset_types *;
        }

        location /sub {
            sub_filter Status Ztatus;
            sub_filter_types *;
        }

        location /addition {
            add_after_body /more;
            addition_types *;
        }

        location /gzip {
            apf_status 403;
            gzip on;
            gzip_types *;
        }

        location /ssi  { ssi on; ssi_types *; }
        location /more { return 200 more; }
        END

my $holder = $nginx->running('/holder');

sub refused ($path, $h2, %options) {
    return $nginx->request(
        $path,
        h2      => $h2,
        headers => [ 'Accept-Encoding' => 'gzip', Range => 'bytes=0-3' ],
        %options
    )->wait_for_end;
}

for my $h2 (0, 1) {
    like refused('/charset',  $h2)->body, qr/"Ztatus".*\}$/, "charset, h2=$h2";
    like refused('/sub',      $h2)->body, qr/"Ztatus".*\}$/, 'sub_filter';
    like refused('/ssi',      $h2)->body, qr/"Status".*\}$/, 'ssi';
    like refused('/addition', $h2)->body, qr/"Status".*\}$/,
        'addition, which leaves errors alone';

    gunzip(\refused('/gzip', $h2)->body, \my $text, Transparent => 0);
    like $text, qr/"Status".*"code":403\}$/, 'gzip';

    is refused($_, $h2, method => 'HEAD')->body, q{}, "HEAD $_"
        for qw(/charset /sub /gzip);

    my $plain = refused(q{/}, $h2);

    is decode_json($plain->body)->{kind}, 'Status', 'the original is whole';
    is $plain->header('Content-Length'), length $plain->body, 'with its length';
}

done_testing;
