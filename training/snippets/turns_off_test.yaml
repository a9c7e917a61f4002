# Model-written and model-labelled. Training snippets for "Does the code turn off a test?"

- present:
    - '@pytest.mark.skip(reason="flaky")'
    - '@pytest.mark.skip'
  absent:
    - '@pytest.mark.slow'
    - '@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")'

- present:
    - '@unittest.skip("broken since the refactoring")'
    - '@unittest.skipIf(True, "fix later")'
  absent:
    - '@unittest.skipUnless(HAS_POSTGRES, "requires PostgreSQL")'
    - '@skipIf(django.VERSION < (4, 2), "needs the async ORM")'

- present:
    - '@pytest.mark.xfail(reason="fails after the upgrade")'
    - '@unittest.expectedFailure'
  absent:
    - '@pytest.mark.parametrize("skip", [0, 10])'

- present:
    - 'pytest.skip("TODO: repair this test")'
    - self.skipTest("times out")
    - pytestmark = pytest.mark.skip("being rewritten")
  absent:
    - |-
      if not shutil.which("docker"):
          pytest.skip("docker is not installed")
    - raise unittest.SkipTest("No Redis server is configured")
    - numpy = pytest.importorskip("numpy")

- present:
    - '@pytest.mark.skipif(os.getenv("CI"), reason="fails on CI")'
  absent:
    - 'with pytest.raises(pytest.skip.Exception):'
    - '"""Classes marked with @unittest.skip do not run their fixtures."""'

- present:
    - '# def test_refund_is_recorded():'
    - 'def _test_refund_is_recorded():'
    - 'def disabled_test_refund(self):'
  absent:
    - 'def test_refund_is_recorded():'
    - 'def test_skips_blank_rows():'

- present:
    - __test__ = False
    - addopts = "--deselect tests/test_tax.py::test_rounding"
    - 'run: pytest --ignore=tests/test_checkout.py'
  absent:
    - 'run: flake8 --ignore=E501'
    - rows = query.skip(20).limit(10)
    - skip = True

- present:
    - it.skip('sends the receipt', async () => {
    - xit('sends the receipt', async () => {
    - // it('sends the receipt', async () => {
  absent:
    - it('sends the receipt', async () => {

- present:
    - describe.skip('checkout', () => {
    - xdescribe('checkout', () => {
    - describe.only('checkout', () => {
  absent:
    - describe('skip link', () => {

- present:
    - test.fixme('drags a card', async ({ page }) => {
    - test.todo('drags a card');
    - 'test(''parses dates'', { skip: true }, () => {'
    - this.skip();
  absent:
    - test.skip(browserName === 'webkit', 'WebKit has no clipboard API');
    - 'const { data } = useQuery(GET_USER, { skip: true });'

- present:
    - t.Skip("flaky, see the tracker")
    - t.SkipNow()
    - // func TestRebalance(t *testing.T) {
    - //go:build ignore
  absent:
    - |-
      if testing.Short() {
          t.Skip("skipping in short mode")
      }
    - |-
      if runtime.GOOS == "windows" {
          t.Skip("symlinks need privileges on Windows")
      }
    - t.Parallel()
    - //go:build linux

- present:
    - '@Disabled("fails intermittently")'
    - '@Ignore'
    - '@Test(enabled = false)'
    - // @Test
    - assumeTrue(false);
  absent:
    - '@Test'
    - '@DisabledOnOs(OS.WINDOWS)'
    - '@JsonIgnore'
    - assumeTrue(DockerClient.isAvailable());
    - private boolean enabled = false;

- present:
    - <skipTests>true</skipTests>
    - skip "broken on the new parser"
    - $this->markTestSkipped('Needs fixing');
    - '[Fact(Skip = "Hangs")]'
    - '#[ignore]'
    - TEST(Parser, DISABLED_ReadsHeader) {
  absent:
    - '[Fact]'
    - reader.skip(4);
    - status = "pending"
    - skip_before_action :verify_locale

- present:
    - '@pytest.mark.skipif(True, reason="needs a rewrite")'
    - pytest.param("de", marks=pytest.mark.skip),
    - pytest.xfail("wrong since the rounding change")
  absent:
    - '@unittest.skipIf(settings.USE_I18N, "Only applies when translation is off")'
    - '@pytest.mark.skipif(not HAS_SSL, reason="Python was built without ssl")'
    - '@pytest.mark.skipif("sys.version_info < (3, 11)")'

- present:
    - '@Disabled'
    - '@Disabled("until the new schema is deployed")'
    - '@Ignore("slow and unreliable")'
    - '@org.junit.Ignore'
  absent:
    - '@EnabledOnOs(OS.LINUX)'
    - '@EnabledIfEnvironmentVariable(named = "DATABASE_URL", matches = ".+")'

- present:
    - test.skip('rejects an expired token', () => {
    - it.skip("merges two carts", function () {
    - xtest('rounds half up', () => {
    - it.only('renders the header', () => {
    - context.skip('when offline', () => {
  absent:
    - test('rejects an expired token', () => {
    - it.skipIf(isWindows)('follows symlinks', () => {

- present:
    - t.Skip()
    - 't.Skip("TODO: fix after the storage rewrite")'
    - 't.Skipf("disabled: %s", issue)'
    - s.T().Skip("fails randomly")
    - func xTestCompaction(t *testing.T) {
  absent:
    - |-
      if os.Getenv("POSTGRES_DSN") == "" {
          t.Skip("POSTGRES_DSN is not set")
      }

- present:
    - '@skip("temporarily disabled")'
    - '@pytest.mark.xfail'
    - '@pytest.mark.skip(reason="too slow, enable later")'
    - raise unittest.SkipTest("broken")
