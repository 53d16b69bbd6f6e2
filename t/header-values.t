# A header's variable means in a directive just what it means to nginx.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=1 {}
        underscores_in_headers on;
        map $uri $http_x_mapped { default mapped; }
        END
    server => <<~'END');
        apf api;
        apf_user $http_x_who;
        add_header X-Ours   $apf_user;
        add_header X-Theirs $http_x_who;

        location /mapped { apf_user $http_x_mapped; proxy_pass http://backend; }
        END

$backend->serve;

my %HEADERS = (
    'absent'           => [ 'X-Why' => 'a', 'X-Two' => 'b' ],
    'in capitals'      => [ 'X-WHO' => 'a' ],
    'with underscores' => [ 'X_Who' => 'a' ],
    'repeated'         => [ 'X-Who' => 'a', 'x-who' => 'b' ],
    'spelt two ways'   => [ 'X_Who' => 'a', 'X-Who' => 'b' ],
    'beside its like'  => [ 'X-Two' => 'a', 'X-Who' => 'b' ],
    'after many'       => [ (map { ("X-$_" => 1) } 1 .. 50), 'X-Who' => 'a' ],
);

for my $how (sort keys %HEADERS) {
    for my $h2 (0, 1) {
        my $response =
            $nginx->request(q{/}, headers => $HEADERS{$how}, h2 => $h2);

        is $response->header('X-Ours'),
            $response->header('X-Theirs') // 'system:anonymous', "$how, h2=$h2";
    }
}

is $nginx->request('/mapped', headers => [ 'X-Mapped' => 'claimed' ])
    ->header('X-Ours'), 'mapped', 'a variable that is declared is no header';

done_testing;
