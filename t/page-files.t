# The live page's files are in the module. t/page has the tests in a browser.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Basename qw(basename);

my ($nginx) = start(
    http   => 'apf_zone z seats=1 {}',
    server => 'location /apf/ { apf_admin; }'
);

for my $file (glob 'ngx_http_apf_module/admin/page/*') {
    my $name = basename($file) =~ s/^index[.]html$//r;

    is $nginx->request("/apf/$_$name")->body, read_file($file),
        "/apf/$_$name is the file as it stands"
        for q{}, 'z/';
}

like scalar $nginx->request('/apf/')->header('Content-Security-Policy'),
    qr/^default-src 'none';(?!.*unsafe)/, 'under a strict policy';

done_testing;
