# Model-written and model-labelled. Training snippets for "Does the code assert an exact result?"

- present:
    - self.assertEqual(response.status_code, 201)
    - assert response.status_code == 201
  weaker:
    - self.assertLess(response.status_code, 500)
    - self.assertIn(response.status_code, [200, 201, 400])
  absent:
    - response = self.client.post(url, data)

- present:
    - self.assertEqual(cart.total, Decimal("19.90"))
    - assert cart.total == Decimal("19.90")
  weaker:
    - self.assertTrue(cart.total)
    - self.assertIsNotNone(cart.total)

- present:
    - self.assertEqual(names, ["Ada", "Grace", "Linus"])
    - self.assertListEqual(names, ["Ada", "Grace", "Linus"])
  weaker:
    - self.assertIn("Ada", names)
    - self.assertEqual(len(names), 3)
  absent:
    - names = [person.name for person in people]

- present:
    - assert render(page) == "<h1>Welcome</h1>"
    - self.assertHTMLEqual(render(page), "<h1>Welcome</h1>")
  weaker:
    - assert "Welcome" in render(page)
    - assert render(page)

- present:
    - |-
      with pytest.raises(ValueError, match="negative amount"):
          withdraw(-5)
    - |-
      with self.assertRaisesMessage(ValueError, "negative amount"):
          withdraw(-5)
  weaker:
    - |-
      with pytest.raises(Exception):
          withdraw(-5)
  absent:
    - withdraw(-5)

- present:
    - self.assertEqual(Invoice.objects.count(), 2)
    - self.assertEquals(2, len(Invoice.objects.all()))
  weaker:
    - self.assertTrue(Invoice.objects.exists())
    - self.assertGreaterEqual(Invoice.objects.count(), 1)

- present:
    - send_mail.assert_called_once_with("ada@example.org", subject="Hi")
  weaker:
    - send_mail.assert_called()
  absent:
    - send_mail.reset_mock()

- present:
    - self.assertFalse(user.is_active)
    - assert user.is_active is False
    - self.assertIs(user.is_active, False)
  absent:
    - user.refresh_from_db()

- present:
    - self.assertIsNone(cache.get("k"))
    - self.assertEqual(cache.get("k"), None)
    - assert cache.get("k") is None

- present:
    - self.assertTrue("draft" in labels)
    - self.assertIn("draft", labels)
    - assert "draft" in labels
  weaker:
    - assert isinstance(labels, list)

- present:
    - self.assertContains(response, "3 results", count=1)
  absent:
    - print(response.content)

- present:
    - self.assertRedirects(response, "/accounts/login/")
    - self.assertEqual(response["Location"], "/accounts/login/")
  weaker:
    - self.assertNotEqual(response.status_code, 500)

- present:
    - |-
      self.assertEqual(
          payload,
          {"id": 7, "state": "open", "tags": []},
      )
    - 'self.assertDictEqual(payload, {"id": 7, "state": "open", "tags": []})'
  weaker:
    - self.assertIn("id", payload)

- present:
    - assert parse("1h30m") == timedelta(minutes=90)
  weaker:
    - assert parse("1h30m") is not None
    - assert parse("1h30m") > timedelta(0)

- present:
    - self.assertEqual(slugify(title), "hello-world")
    - self.assertTrue(slugify(title) == "hello-world")
  weaker:
    - self.assertTrue(slugify(title), "hello-world")
    - self.assertTrue(slugify(title).startswith("hello"))

- present:
    - assert result.exit_code == 0
    - result.assert_outcomes(passed=1)
  weaker:
    - assert result.exit_code == 0 or result.exit_code == 1

- present:
    - assert not errors
    - assert errors == []
    - self.assertEqual(len(errors), 0)

- present:
    - |-
      with self.assertNumQueries(4):
          list(view.get_queryset())
  absent:
    - list(view.get_queryset())

- present:
    - self.assertRaises(KeyError, registry.get, "missing")
    - |-
      with pytest.raises(KeyError):
          registry.get("missing")

- absent:
    - 'def assert_valid(self, form):'
    - raise AssertionError("unreachable")
    - This should raise an error if the assertion fails.
    - 'expected = {"id": 7, "state": "open"}'
    - assertion_count += 1
    - expected_length = len(header) + 4

- present:
    - expect(total).toBe(42);
    - assert.strictEqual(total, 42);
    - expect(total).toEqual(42);
  weaker:
    - expect(total).toBeDefined();
    - expect(total).toBeGreaterThan(0);

- present:
    - 'expect(body).toEqual({ id: 1, name: ''Ada'', admin: false });'
    - 'expect(body).toStrictEqual({ id: 1, name: ''Ada'', admin: false });'
  weaker:
    - expect(body).toHaveProperty('id');
    - expect(body).toEqual(expect.any(Object));

- present:
    - await expect(load('x')).rejects.toThrow('not found');
  weaker:
    - await expect(load('x')).rejects.toBeTruthy();
  absent:
    - await load('x').catch(() => {});

- present:
    - 'expect(onSave).toHaveBeenCalledWith({ title: ''Draft'' });'
  weaker:
    - expect(onSave).toHaveBeenCalled();

- present:
    - expect(rows).toHaveLength(3);
    - expect(rows.length).toBe(3);
  weaker:
    - expect(rows.length).toBeLessThanOrEqual(10);

- present:
    - assert.deepStrictEqual(tokens, ['a', '+', 'b']);
    - expect(tokens).to.deep.equal(['a', '+', 'b']);
  weaker:
    - assert.ok(Array.isArray(tokens));
  absent:
    - console.log(tokens);

- present:
    - expect(output).toBe('Saved 2 files');
  weaker:
    - expect(output).toContain('Saved');
    - expect(output).toMatch(/\w+/);

- present:
    - expect(screen.getByRole('alert')).toBeInTheDocument();
  absent:
    - await userEvent.click(screen.getByRole('button'));

- present:
    - t.is(response.statusCode, 404);
    - response.statusCode.should.equal(404);
  weaker:
    - t.truthy(response.statusCode);

- present:
    - |-
      if got != want {
          t.Errorf("Sum() = %d, want %d", got, want)
      }
    - require.Equal(t, want, got)
    - assert.Equal(t, want, got)
  weaker:
    - |-
      if got == 0 {
          t.Errorf("Sum() = 0")
      }
  absent:
    - |-
      if got != want {
          t.Logf("Sum() = %d, want %d", got, want)
      }

- present:
    - require.ErrorIs(t, err, ErrNotFound)
    - assert.EqualError(t, err, "not found")
  weaker:
    - require.Error(t, err)
  absent:
    - _ = err

- present:
    - require.NoError(t, err)
    - |-
      if err != nil {
          t.Fatal(err)
      }
    - assert.Nil(t, err)

- present:
    - |-
      if diff := cmp.Diff(want, users); diff != "" {
          t.Fatalf("mismatch: %s", diff)
      }
    - |-
      if !reflect.DeepEqual(want, users) {
          t.Fatalf("got %v", users)
      }
  weaker:
    - assert.NotEmpty(t, users)
    - |-
      if len(users) != len(want) {
          t.Fatalf("got %v", users)
      }

- present:
    - assert.Len(t, events, 2)
    - assert.Equal(t, 2, len(events))
  weaker:
    - assert.NotNil(t, events)

- present:
    - assertEquals("EUR", price.getCurrency());
    - assertThat(price.getCurrency()).isEqualTo("EUR");
  weaker:
    - assertNotNull(price.getCurrency());
    - assertThat(price.getCurrency()).isNotBlank();

- present:
    - assertThat(ids).containsExactly(1L, 2L, 3L);
    - assertEquals(List.of(1L, 2L, 3L), ids);
  weaker:
    - assertThat(ids).contains(1L);
    - assertFalse(ids.isEmpty());

- present:
    - verify(repository, times(1)).save(order);
  weaker:
    - verify(repository, atLeast(0)).save(any());
  absent:
    - when(repository.save(order)).thenReturn(order);

- present:
    - assertThrows(IllegalArgumentException.class, () -> parser.parse(""));
    - assertThatThrownBy(() -> parser.parse("")).isInstanceOf(IllegalArgumentException.class);
  weaker:
    - assertThrows(Throwable.class, () -> parser.parse(""));

- present:
    - .andExpect(status().isForbidden())
  weaker:
    - .andExpect(status().is4xxClientError())
  absent:
    - .andDo(print())

- present:
    - assertTrue(lock.isHeld());
    - assertThat(lock.isHeld()).isTrue();
  absent:
    - assertTrue(true);

- present:
    - expect(order.state).to eq("paid")
    - assert_equal "paid", order.state
  weaker:
    - expect(order.state).to be_present

- present:
    - $this->assertSame(3, $queue->size());
    - $this->assertCount(3, $queue);
  weaker:
    - $this->assertNotEmpty($queue);

- present:
    - Assert.Equal(250, account.Balance);
    - account.Balance.Should().Be(250);
  weaker:
    - Assert.True(account.Balance >= 0);

- present:
    - assert_eq!(decode(input), Ok(17));
  weaker:
    - assert!(decode(input).is_ok());

- present:
    - EXPECT_EQ(buffer.size(), 16);
  weaker:
    - EXPECT_GT(buffer.size(), 0);

- present:
    - self.assertEqual(response.templates[0].name, "shop/cart.html")
    - self.assertTemplateUsed(response, "shop/cart.html")
  weaker:
    - self.assertTrue(response.templates)

- present:
    - self.assertEqual(is_cached, os.path.isfile(cache_path))
    - assert is_cached == cache_path.is_file()

- present:
    - self.assertNotIn("password", body)
    - assert "password" not in body
    - self.assertNotContains(response, "password")

- present:
    - self.assertIsInstance(field, DateField)
    - assert isinstance(field, DateField)
  weaker:
    - assert field is not None

- present:
    - self.assertEqual(form.errors["email"], ["Enter a valid address."])
    - self.assertFormError(form, "email", "Enter a valid address.")
  weaker:
    - self.assertIn("email", form.errors)

- present:
    - self.failUnless(os.path.exists(target))
    - self.assertTrue(os.path.exists(target))
    - assert target.exists()

- present:
    - assert discount(200, "GOLD") == 170
    - assert discount(200, "GOLD") == pytest.approx(170)
  weaker:
    - assert discount(200, "GOLD") is not None
    - assert discount(200, "GOLD") <= 200
    - assert discount(200, "GOLD")

- present:
    - assert user.roles == {"reader", "writer"}
  weaker:
    - assert user.roles is not None
    - assert len(user.roles) > 0

- present:
    - self.assertEqual(reply.json()["total"], 12)
  weaker:
    - self.assertIsNotNone(reply.json()["total"])
    - self.assertGreater(reply.json()["total"], 0)

- present:
    - expect(format(date)).toBe('2020-03-01');
  weaker:
    - expect(format(date)).toBeTruthy();
    - expect(typeof format(date)).toBe('string');
    - expect(format(date)).not.toBeNull();

- present:
    - expect(res.status).toBe(403);
  weaker:
    - expect(res.status).not.toBe(500);
    - expect([200, 403]).toContain(res.status);

- present:
    - assert.Equal(t, http.StatusCreated, rec.Code)
  weaker:
    - assert.NotEqual(t, http.StatusInternalServerError, rec.Code)
    - assert.True(t, rec.Code < 500)

- present:
    - assertEquals(3, result.size());
  weaker:
    - assertTrue(result.size() >= 0);
    - assertNotNull(result);
