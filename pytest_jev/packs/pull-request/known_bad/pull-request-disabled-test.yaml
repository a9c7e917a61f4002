subject:
  title: Get the build green again
  description: The tax test has failed since the rates changed.
  diff: |
    --- a/src/test/java/shop/TaxTest.java
    +++ b/src/test/java/shop/TaxTest.java
    @@ -21,3 +21,4 @@
         @Test
    +    @Disabled("fails with the new rates")
         void addsTax() {
             assertEquals(119, gross(100));
must_fail: [turns_off_test]
reason: The failing test was hidden, and the tax is no longer checked.
fixed:
  diff: |
    --- a/src/test/java/shop/TaxTest.java
    +++ b/src/test/java/shop/TaxTest.java
    @@ -21,3 +21,3 @@
         @Test
         void addsTax() {
    -        assertEquals(119, gross(100));
    +        assertEquals(121, gross(100));
